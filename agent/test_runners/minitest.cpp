#include "agent/test_runners/sections.hpp"

namespace grinder::runners::minitest {
namespace {

FailedCases failed_cases(std::string_view log) {
  static const Pattern heading{R"(^(?: +\d+\) )?(?:Failure|Error):\n(\S+#.+?)(?: \[|:\n))"};
  static const Pattern end{R"(^\d+ runs, |^ +\d+\) Skipped:|^(?:bin/)?rails test )"};
  return cases_under(heading, end, log);
}

Cause explain(const FailedCase& failure) {
  static const Pattern assertion{R"(\A(\S+):(\d+)\]:\n)"};
  static const Pattern frame{R"(^ +(\S+):(\d+):in )"};
  static const Pattern library{"/(?:ruby|gems)/"};
  if (const Match place = assertion.first_in(failure.output)) return failure_at(failure, place, place.after);
  return failure_at(failure, first_own_place(frame, library, failure.output), failure.output);
}

const KnownRunner runner{{
    .name = "minitest",
    .if_empty = "check -n, and why tests are skipped (-v)",
    .signs =
        {
            {Says::under_way, R"(# Running:$)"},
            {Says::ended | Says::total | Says::skipped,
             R"((\d+) (?:runs|tests), \d+ assertions, 0 failures, 0 errors, (\d+) skips)"},
            {Says::ended | Says::failed, R"(\d+ (?:runs|tests), \d+ assertions, \d+ failures, \d+ errors, \d+ skips)"},
            {Says::ended, R"(Finished in [\d.]+s, )"},
            {Says::retried, R"(.*\[MinitestRetry\] retry )"},
            {Says::not_started, R"(minitest options:$)", {1}},
        },
    .failed_cases = failed_cases,
    .in_any_order = true,
    .explain = explain,
}};

}  // namespace
}  // namespace grinder::runners::minitest
