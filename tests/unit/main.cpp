#include <gtest/gtest.h>

#include <cstdlib>

#include "schema/base/log.hpp"

int main(int argc, char** argv) {
  // Property tests draw the same cases every time, unless RC_PARAMS asks for others.
  setenv("RC_PARAMS", "seed=1", 0);
  grinder::log::start(true);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
