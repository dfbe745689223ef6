// Inputs on which the targets of tests/fuzz found a fault, cut down to what matters.
#include <gtest/gtest.h>

#include "schema/base/error.hpp"
#include "schema/base/json.hpp"
#include "schema/reports/report.hpp"
#include "tests/unit/support.hpp"
#include "tests/unit/verdict_support.hpp"

namespace grinder {
namespace {

constexpr const char* byte_order_mark = "\xef\xbb\xbf";

TEST(FuzzFindings, ReportWithOnlyByteOrderMarkIsEmpty) {
  EXPECT_EQ(read_report(byte_order_mark).flaw, Flaw::blank);
}

TEST(FuzzFindings, ReportThatEndsInItsDeclarationIsCutShortAfterByteOrderMarkToo) {
  EXPECT_EQ(read_report(std::string(byte_order_mark) + "<?xml vers").problem, "is cut short");
}

TEST(FuzzFindings, CaseWhoseTagIsCutDoesNotPass) {
  for (const char* rest : {"<testcase name='pri", "<testcase name='prints' ", "<testcase", "<testc", "<", ""}) {
    const Report report = read_report(std::string("<testsuite><testcase name='sums'/>") + rest);
    EXPECT_EQ(report.problem, "is cut short") << rest;
    ASSERT_EQ(report.cases.size(), 1) << rest;
    EXPECT_EQ(report.cases[0].name, "sums");
  }
}

TEST(FuzzFindings, WordWithFullStopInsideTracebackIsNotItsException) {
  const char* log = "Traceback (most recent call last):\n  File \"a.py\nbugs.\nRuntimeError: no config\n";
  EXPECT_EQ(judge(test::run_of(1, log)).title, "RuntimeError: no config");
}

TEST(FuzzFindings, NulInNameIsRefusedWithAWholeMessage) {
  EXPECT_TRUE(test::refusal([] { Json::parse(R"({"\u0000type": 1})"); }).ends_with("a name contains a NUL"));
}

TEST(FuzzFindings, HalfOfSurrogatePairIsRefused) {
  EXPECT_THROW(Json::parse(R"("\udc00")"), BadInput);
  EXPECT_THROW(Json::parse(R"({"\udc00": 1})"), BadInput);
  EXPECT_EQ(Json::parse(R"("\ud83d\ude00\ud7a3")").text(), "\U0001f600\ud7a3");
}

TEST(FuzzFindings, NumberIsReadExactlyOrRefused) {
  EXPECT_THROW(Json::parse("0.0000000000000000000000000000000000000001e-320"), BadInput);
  EXPECT_THROW(Json::parse("1.8e308"), BadInput);
  EXPECT_EQ(Json::parse("[0e100, 0.0e-50, -1.5E+3, 0.1, -12, 9223372036854775807, 9223372036854775808]"),
            Json(Json::Array{0.0, 0.0, -1500.0, 0.1, -12, INT64_MAX, 0x1p63}));
}

}  // namespace
}  // namespace grinder
