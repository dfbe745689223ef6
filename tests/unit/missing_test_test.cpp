#include "agent/verdict/missing_test.hpp"

#include <gtest/gtest.h>

namespace grinder {
namespace {

struct Absence {
  Outcome outcome;
  Strings command;
  std::string output;
  bool is_missing;
};

TEST(MissingTest, IsToldFromOneThatIsSkippedFailsOrDidNotBuild) {
  const std::vector<Absence> cases = {
      {Outcome::empty, {"go", "test", "-run", "TestNew"}, "ok  \tshop\t0.002s [no tests to run]\n", true},
      {Outcome::empty, {"go", "test", "-v"}, "=== RUN   TestNew\n--- SKIP: TestNew (0.00s)\nPASS\n", false},
      {Outcome::empty, {"pytest", "-k", "new"}, "3 deselected in 0.01s\n", true},
      {Outcome::empty, {"pytest", "-k", "new"}, "1 skipped, 2 deselected in 0.01s\n", false},
      {Outcome::fail, {"sh", "new_test.sh"}, "sh: 0: cannot open new_test.sh: No such file\n", true},
      {Outcome::fail,
       {"python3", "new_test.py"},
       "python3: can't open file '/w/new_test.py': [Errno 2] No such file or directory\n",
       true},
      {Outcome::fail, {"make", "new_test"}, "make: *** No rule to make target 'new_test'.  Stop.\n", true},
      {Outcome::fail, {"sh", "new_test.sh"}, "cat: stock.txt: No such file or directory\n", false},
      {Outcome::fail,
       {"sh", "-c", "cc t.c -o new_test; ./new_test"},
       "t.c:1:1: error: oops\nsh: 1: ./new_test: not found\n",
       false},
      {Outcome::fail, {"./shop_test"}, "shop_test: order not found\n", false},
      {Outcome::crash, {"./new_test"}, "new_test not found\n", false},
  };
  for (const Absence& one : cases)
    EXPECT_EQ(shows_missing_test({.outcome = one.outcome}, one.command, one.output), one.is_missing) << one.output;
}

}  // namespace
}  // namespace grinder
