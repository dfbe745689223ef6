#include "agent/test_runners/sections.hpp"

namespace grinder::runners::dotnet_test {
namespace {

FailedCases failed_cases(std::string_view log) {
  static const Pattern heading{R"(^ +Failed (.+) \[.*s\]\n +Error Message:\n|^ +(\S+) \(.*s\): Error Message: )"
                               R"(|^failed (.+) \(.*s\)\n)"};
  static const Pattern end{R"(^ +(?:Passed|Skipped) |^(?:Failed|Passed)! |^Test (?:summary|Run|run))"
                           R"(|^ +Standard Output Messages:|^\[xUnit\.net )"};
  return cases_under(heading, end, log);
}

// Only the project's own frames have files.
Cause explain(const FailedCase& failure) {
  static const Pattern frame{R"(^ +at .* in (\S+):(?:line )?(\d+))"};
  return failure_at(failure, frame.first_in(failure.output), failure.output);
}

const KnownRunner runner{{
    .name = "dotnet test",
    .if_empty = "check --filter and the test adapter, and why tests are skipped",
    .only_lists = R"(\bdotnet test (?:.* )?(?:-t|--list-tests))",
    .signs =
        {
            {Says::failed, R"(Failed! +- Failed: |Test Run Failed\.|Test summary: total: \d+, failed: [1-9])"},
            {Says::stopped | Says::failed, R"(The active test run was aborted|Test Run Aborted)"},
            {Says::cases_passed,
             R"(Passed! +- Failed: +0, Passed: +[1-9]| {5}Passed: [1-9]|Test summary: .* succeeded: [1-9])"},
            {Says::nothing_ran, R"((?:Skipped|Passed)! +- Failed: |Total tests: \d+$|Test summary: total: )"},
            {Says::nothing_ran, R"(No test (?:matches the given testcase filter|is available in) )", {0, 1}},
            // These are from Microsoft.Testing.Platform.
            {Says::nothing_ran, R"(Test run summary: Zero tests ran)", {0, 8}},
            {Says::failed, R"(Test run summary: Failed!)"},
            {Says::cases_passed, R"(Test run summary: Passed!)"},
            {Says::not_started, R"(MSBUILD : error MSB10\d\d)", {1}},
            {Says::is_here, R"( +Error Message:$)"},
        },
    .failed_cases = failed_cases,
    .in_any_order = true,
    .explain = explain,
}};

}  // namespace
}  // namespace grinder::runners::dotnet_test
