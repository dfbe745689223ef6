#include "agent/test_runners/sections.hpp"

namespace grinder::runners::phpunit {
namespace {

FailedCases failed_cases(std::string_view log) {
  static const Pattern list{R"(^There (?:was|were) \d+ (?:error|failure)s?:$)"};
  static const Pattern risky_list{R"(^There (?:was|were) \d+ risky tests?:$)"};
  static const Pattern heading{R"(^\d+\) (\S+(?: with data set (?:#\d+|".*?"))?).*\n)"};
  static const Pattern end{R"(^(?:--|FAILURES!|ERRORS!|OK, but .*)$)"};
  static const Pattern in_testdox{R"(^ \xe2\x9c\x98 (.+)\n)"};
  static const Pattern end_in_testdox{R"(^$)"};
  static const Pattern margin{R"(^ +\xe2[\x94\x95]. ?)"};
  FailedCases cases = cases_under(heading, end, text_after(list, log));
  if (cases.empty()) cases = cases_under(in_testdox, end_in_testdox, log);
  if (cases.empty()) cases = cases_under(heading, end, text_after(risky_list, log));
  for (FailedCase& test : cases) test.output = margin.replaced(std::move(test.output), "");
  return cases;
}

Cause explain(const FailedCase& failure) {
  static const Pattern frame{R"(^(\S+\.php):(\d+)$)"};
  static const Pattern library{"/vendor/"};
  return failure_at(failure, first_own_place(frame, library, failure.output), failure.output);
}

const KnownRunner runner{{
    .name = "PHPUnit",
    .if_empty = "check --filter and --group, and why tests are skipped",
    .signs =
        {
            // --version prints the same line.
            {Says::under_way | Says::unsure, R"(PHPUnit \d\S* (?:#\S+ )?by )"},
            {Says::ended | Says::nothing_ran,
             R"(No tests executed!|Available test(?:s|\(s\)|.* (?:group|suite)\S*):$)",
             {0, 1}},
            {Says::ended, R"(Time: .*, Memory: )"},
            {Says::cases_passed, R"(OK \([1-9]\d* tests?, \d+ assertions?\))"},
            {Says::failed, R"(Tests: \d+, Assertions: \d+, (?:.*, )?(?:Errors|Failures): )"},
            {Says::nothing_ran, R"(Tests: \d+, Assertions: 0, Skipped: \d+, Incomplete: )"},
            {Says::total | Says::skipped,
             R"(Tests: (\d+), Assertions: \d+(?:, [A-Za-z ]+: \d+)*?(?:, (?:Skipped|Incomplete): (\d+).*|\.)$)"},
            {Says::is_here, R"(Runtime: +PHP |\.[.SIR]*$)"},
            {Says::not_started, R"(Unknown option "|Cannot open file "|Test file ".*" not found)", {1, 2}},
        },
    .failed_cases = failed_cases,
    .explain = explain,
}};

}  // namespace
}  // namespace grinder::runners::phpunit
