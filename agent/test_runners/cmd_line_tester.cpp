#include "agent/test_runners/sections.hpp"

// The runner of OpenJ9's tests of its command line.
namespace grinder::runners::cmd_line_tester {
namespace {

FailedCases failed_cases(std::string_view log) {
  static const Pattern heading{R"(^Testing: (.+)\n)"};
  static const Pattern end{R"(^---TEST RESULTS---)"};
  static const Pattern output{R"(^Test result: FAILED\n(?:Output from test:\n)?)"};
  // These name what would have been a failure.
  static const Pattern condition_that_held{
      R"(^>> (?:Failure condition was not found|(?:Success|Required) condition was found).*\n)"};
  FailedCases cases = cases_under(heading, end, log);
  std::erase_if(cases, [](const FailedCase& test) { return !output.found_in(test.output); });
  for (FailedCase& test : cases)
    test.output = condition_that_held.replaced(std::string(text_after(output, test.output)), "");
  return cases;
}

const KnownRunner runner{{
    .name = "cmdLineTester",
    .role = Runner::Role::launcher,
    .signs =
        {
            {Says::failed, R"(Number of FAILED tests: [1-9])"},
            {Says::nothing_ran, R"(Number of PASSED tests: 0 out of 0)"},
            {Says::cases_passed, R"(Number of PASSED tests: [1-9])"},
            {Says::is_here, R"(Test result: FAILED$)"},
        },
    .failed_cases = failed_cases,
}};

}  // namespace
}  // namespace grinder::runners::cmd_line_tester
