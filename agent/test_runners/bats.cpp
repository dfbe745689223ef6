#include "agent/test_runners/sections.hpp"

// Without a terminal, bats prints TAP.
namespace grinder::runners::bats {
namespace {

FailedCases failed_cases(std::string_view log) {
  static const Pattern heading{R"((?:^not ok \d+ |\xe2\x9c\x97 )(.*?)(?: in \d+ms| # timeout.*| \[.*\])?\n)"};
  static const Pattern end{R"(^ok \d|\xe2\x9c\x93 |^\d+ tests?, )"};
  FailedCases cases = cases_under(heading, end, log);
  std::erase_if(cases, [](const FailedCase& test) { return test.output.find(", line ") == std::string::npos; });
  return cases;
}

Cause explain(const FailedCase& failure) {
  static const Pattern place{R"(in test file (.+), line (\d+)\))"};
  static const Pattern comment{R"(^# ?)"};
  const std::string text = comment.replaced(failure.output, "");
  const Match where = place.first_in(text);
  return failure_at(failure, where, where ? where.after : text);
}

const KnownRunner runner{{
    .name = "bats",
    .if_empty = "check --filter, and why tests are skipped",
    .only_lists = R"(\bbats (?:.* )?(?:-c|--count))",
    .signs =
        {
            {Says::failed, R"(\d+ tests?, (?:[1-9]\d* failures?|0 failures, .*timed out))"},
            {Says::total | Says::skipped, R"((\d+) tests?, 0 failures(?:, (\d+) skipped)?(?: in \d+ seconds?)?$)"},
            {Says::nothing_ran, R"(ERROR: Found no tests\.)", {1}},
            {Says::not_started, R"(Error: (?:Bad command line option|Test file ".*" does not exist))", {1}},
            {Says::is_here, R"(#? +\(?in test file .*, line \d+\))"},
        },
    .failed_cases = failed_cases,
    .explain = explain,
}};

}  // namespace
}  // namespace grinder::runners::bats
