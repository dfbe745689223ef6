#include "agent/test_runners/sections.hpp"

namespace grinder::runners::nextest {
namespace {

FailedCases failed_cases(std::string_view log) {
  static const Pattern heading{R"(^ +(?:TRY \d+ )?(?:FAIL|SIG[A-Z]+|ABRT|SEGV|ABORT|TIMEOUT|TMT)"
                               R"(|LEAK-FAIL) \[ *[\d.]+s\] (?:\(.*\) )?\S+ (\S+)\n)"};
  static const Pattern end{R"(^ +(?:TRY \d+ )?(?:PASS|SLOW|SKIP|LEAK|RETRY \S+) \[|^ +Cancell?ing |^ +Summary \[)"
                           R"(|^(?:-|\xe2\x94\x80){12}$)"};
  static const Pattern summary{R"(^ +Summary \[)"};
  static const Pattern indentation{R"(^    )"};
  static const Pattern own_line{
      R"(^(?:  std(?:out|err) \xe2.*|(?:-{3,4}|(?:\xe2\x94\x80){4}) (?:TRY \d+ )?STD(?:OUT|ERR): .*)"
      R"(|running 1 test)\n)"};
  FailedCases cases = cases_under(heading, end, text_before(summary, log));
  for (FailedCase& test : cases) {
    if (test.output.starts_with("  std")) test.output = indentation.replaced(std::move(test.output), "");
    test.output = own_line.replaced(std::move(test.output), "");
  }
  return cases;
}

const KnownRunner runner{{
    .name = "nextest",
    .role = Runner::Role::launcher,
    .if_empty = "check the filter, and whether the tests are ignored",
    .signs =
        {
            {Says::under_way, R"( +Starting \d+ tests? across \d+ binar)"},
            {Says::ended | Says::nothing_ran, R"( +Summary \[.*\] 0 tests run)", {0, 4}},
            {Says::ended | Says::failed | Says::ignored_failure,
             R"( +Summary \[.*\] .* stress run iterations?: .*\d+ failed)"},
            {Says::ended | Says::failed, R"( +Summary \[.*\] .* \d+ (?:failed|timed out|exec failed))"},
            {Says::ended | Says::cases_passed | Says::retried, R"( +Summary \[.*\] .*\d+ flaky)"},
            {Says::ended | Says::cases_passed, R"( +Summary \[.*\] (?:\d+ tests? run|.* stress run iteration))"},
            {Says::not_started, R"(error: profile `.*` not found)", {96}},
        },
    .failed_cases = failed_cases,
    .in_any_order = true,
}};

}  // namespace
}  // namespace grinder::runners::nextest
