#include <gtest/gtest.h>

#include "coordinator/targets/target.hpp"

namespace grinder {
namespace {

TEST(CaseParameters, KeepThePartsWhicheverParameterTakesTheCase) {
  Parameters expected = {{"CASE", "Cart.adds"}, {"CASE_SUITE", "Cart"}, {"CASE_NAME", "adds"}};
  for (const char* parameter : {"CASE", "CASE_SUITE", "CASE_NAME"})
    EXPECT_EQ(parameters_of_case("Cart.adds", parameter), expected) << parameter;
  expected["TEST"] = "Cart.adds";
  EXPECT_EQ(parameters_of_case("Cart.adds", "TEST"), expected);
}

}  // namespace
}  // namespace grinder
