#include "agent/test_runners/sections.hpp"

namespace grinder::runners::vitest {
namespace {

FailedCases failed_cases(std::string_view log) {
  // Tests that fail with the same error share one entry.
  static const Pattern heading{R"(^ FAIL  (.+)\n(?: FAIL  .+\n)*|^(?:\xe2\x8e\xaf)+ (?:Uncaught Exception)"
                               R"(|Unhandled (?:Rejection|Error)) .*\n)"};
  static const Pattern end{R"(^\xe2\x8e\xaf|^ Test Files )"};
  static const Pattern frame{R"(^ \xe2\x9d\xaf (?:(.+) )?(\S+:\d+:\d+)$)"};
  static const Pattern nameless{R"(^    at  \((.*)\)$)"};
  FailedCases cases = cases_under(heading, end, log);
  for (FailedCase& test : cases)
    test.output = nameless.replaced(frame.replaced(std::move(test.output), R"(    at \1 (\2))"), R"(    at \1)");
  return cases;
}

std::string running_case(std::string_view log) {
  static const Pattern retried{R"(^ +\xe2\x9c\x93 (.+?)(?: +\d+ms)? \(retry x\d+\))"};
  return retried.first_in(log).text(1);
}

const KnownRunner runner{{
    .name = "vitest",
    .if_empty = "check -t and the paths, and why tests are skipped",
    .signs =
        {
            {Says::under_way, R"( RUN  v\d)"},
            {Says::ended | Says::failed, R"( Test Files  [1-9]\d* failed)"},
            {Says::ended, R"( Test Files  | +BENCH +Summary| +Duration  )"},
            {Says::failed, R"( +(?:Tests  [1-9]\d* failed|Errors  [1-9]))"},
            {Says::cases_passed, R"( +Tests  [1-9]\d* passed)"},
            {Says::nothing_ran, R"( +Tests  (?:no tests|\d+ (?:skipped|todo)))"},
            {Says::ended | Says::nothing_ran, R"(No test files found, exiting with code )", {0, 1}},
            {Says::retried, R"( +\xe2\x9c\x93 .* \(retry x\d+\))"},
            {Says::not_started, R"(CACError: Unknown option |failed to load config from )", {1}},
        },
    .failed_cases = failed_cases,
    .in_any_order = true,
    .explain = javascript_failure,
    .running_case = running_case,
}};

}  // namespace
}  // namespace grinder::runners::vitest
