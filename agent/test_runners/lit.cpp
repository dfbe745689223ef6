#include "agent/test_runners/sections.hpp"

// The test runner of LLVM.
namespace grinder::runners::lit {
namespace {

FailedCases failed_cases(std::string_view log) {
  static const Pattern verdict{
      R"(^(FAIL|XPASS|TIMEOUT|UNRESOLVED|FLAKYPASS): (.+) \(\d+ of \d+(?:, .*)?\)\n(?:\*{20} TEST .*\n)?)"};
  static const Pattern end{R"(^\*{20}$|^[A-Z]+: .* \(\d+ of \d+|^Testing Time: |^Input file: )"};
  static const Pattern script{R"((?s)\AScript:\n--\n.*?\n--\n)"};
  static const Pattern own_line{R"(^(?:Exit Code: |Command Output|--$|(?:# )?RUN: |\+ |\$ "|# executed command: )"
                                R"(|# error: command failed|# [.`]-{3}).*\n|^# \| )"};
  FailedCases cases;
  FailedCases retried;
  for (const Match& test : matches_of(verdict, log)) {
    const std::string output = own_line.replaced(script.replaced(std::string(text_before(end, test.after)), ""), "");
    (test[1] == "FLAKYPASS" ? retried : cases)
        .push_back({test.text(2), trimmed(output).empty() ? "" : output, "lit: " + test.text(1)});
  }
  return cases.empty() ? retried : cases;
}

const KnownRunner runner{{
    .name = "lit",
    .role = Runner::Role::launcher,
    .if_empty = "check --filter, and the features that the tests require",
    .only_lists = R"(lit(?:\.py)? (?:.* )?--(?:show-tests|no-execute))",
    .signs =
        {
            {Says::under_way, R"(-- Testing: \d+ (?:of \d+ )?tests)"},
            {Says::ended | Says::nothing_ran, R"(Testing Time: [\d.]+s$)"},
            {Says::cases_passed | Says::retried, R"(  Passed With Retry *: +[1-9])"},
            {Says::cases_passed, R"(  (?:Passed|Expectedly Failed|Expected Passes) *: +[1-9])"},
            {Says::failed | Says::ignored_failure, R"((?:FAIL|XPASS|TIMEOUT|UNRESOLVED): .* :: .* \(\d+ of \d+)"},
            {Says::nothing_ran, R"(error: filter did not match any tests)", {0, 2}},
            {Says::not_started, R"(error: did not discover any tests|\S*lit(?:\.py)?: error: )", {2}},
        },
    .failed_cases = failed_cases,
    .in_any_order = true,
}};

}  // namespace
}  // namespace grinder::runners::lit
