#include "agent/test_runners/go_lines.hpp"
#include "agent/test_runners/sections.hpp"

namespace grinder::runners::gotestsum {
namespace {

FailedCases failed_cases(std::string_view log) {
  static const Pattern heading{R"(^=== FAIL: \S+ (\S+) .*\n)"};
  static const Pattern end{R"(^(?:=== [A-Z]|DONE \d))"};
  return without_parents(cases_under(heading, end, log));
}

const KnownRunner runner{{
    .name = "gotestsum",
    .role = Runner::Role::host_framework,
    .if_empty = "check -run and the packages, and why tests are skipped",
    .if_cached = "add -count=1 after --",
    .signs =
        {
            {Says::cached, R"((?:\xe2\x9c\x93 |PASS) \S+ \(cached\))"},
            {Says::retried | Says::cases_passed, R"(DONE \d+ runs, \d+ tests)"},
            {Says::failed, R"(DONE \d+ tests?, .*\d+ (?:failure|error))"},
            {Says::total | Says::skipped, R"(DONE (\d+) tests?(?:, (\d+) skipped)? in )"},
        },
    .failed_cases = failed_cases,
    .in_any_order = true,
    .explain = go_failure,
}};

}  // namespace
}  // namespace grinder::runners::gotestsum
