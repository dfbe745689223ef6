#include <utility>

#include "agent/test_runners/sections.hpp"

namespace grinder::runners::jest {
namespace {

FailedCases failed_cases(std::string_view log) {
  static const Pattern heading{R"(^  \xe2\x97\x8f +(.+)\n)"};
  static const Pattern retry{R"(^ LOGGING RETRY ERRORS +(.+)\n RETRY \d+ *\n)"};
  static const Pattern end{R"(^(?: ?(?:PASS|FAIL) |Test Suites: |Summary of all failing tests| RETRY \d))"};
  static const Pattern failed_file{R"(^ ?FAIL +(\S+).*\n\s+\xe2\x97\x8f Test suite failed to run)"};
  FailedCases cases = cases_under(heading, end, log);
  std::erase_if(cases, [](const FailedCase& test) { return test.name == "Console"; });
  const std::vector<Match> files = matches_of(failed_file, log);
  auto file = files.begin();
  for (FailedCase& test : cases) {
    if (test.name == "Test suite failed to run" && file != files.end()) test.name = (file++)->text(1);
    if (test.name.starts_with("process.exit called")) test.output.insert(0, std::exchange(test.name, "") + "\n");
  }
  return cases.empty() ? cases_under(retry, end, log) : cases;
}

const KnownRunner runner{{
    .name = "jest",
    .if_empty = "check -t and the paths, and why tests are skipped",
    .only_lists = "--listTests",
    .signs =
        {
            {Says::failed, R"((?:Tests|Test Suites): +[1-9]\d* failed)"},
            {Says::cases_passed, R"(Tests: +(?:\d+ \w+, )*[1-9]\d* passed, (?:\d+ \w+, )*\d+ total)"},
            {Says::nothing_ran, R"(Tests: +(?:\d+ \w+, )*\d+ total)"},
            {Says::nothing_ran,
             R"(No tests found(?:, exiting with code| related to files changed)|No failed test found\.)",
             {0, 1}},
            {Says::retried, R"( LOGGING RETRY ERRORS )"},
            {Says::stopped, R"(  \xe2\x97\x8f +process\.exit called with )"},
            {Says::not_started,
             R"(\xe2\x97\x8f (?:Unrecognized CLI Parameter|Validation Error))"
             R"(|Error: Can't find a root directory while resolving)",
             {1}},
            {Says::is_here, R"(  \xe2\x97\x8f )"},
        },
    .failed_cases = failed_cases,
    .in_any_order = true,
    .explain = javascript_failure,
}};

}  // namespace
}  // namespace grinder::runners::jest
