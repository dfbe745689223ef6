#include "agent/test_runners/sections.hpp"

namespace grinder::runners::prove {
namespace {

// What a test prints to stderr comes before the line with its name, or after it.
FailedCases failed_cases(std::string_view log) {
  static const Pattern failed{R"(^(\S+) +\(Wstat: )"};
  static const Pattern summary{R"(^Test Summary Report$)"};
  static const Pattern own_line{
      R"(^(?:Dubious, |Failed \d+/\d+ subtests|All \d+ subtests passed|No subtests run|\S+ \.\.+ (?:ok)?$)"
      R"(|ok\b|# Looks like your test exited|# Tests were run but).*\n)"};
  const Match first = failed.first_in(text_after(summary, log));
  if (!first) return {};
  return {{first.text(1), own_line.replaced(std::string(text_before(summary, log)), "")}};
}

const KnownRunner runner{{
    .name = "prove",
    .role = Runner::Role::launcher,
    .if_empty = "check the paths, and why tests are skipped",
    .signs =
        {
            {Says::program_passed, R"(All tests successful\.)"},
            {Says::nothing_ran, R"(Result: NOTESTS$)"},
            {Says::failed, R"(Result: FAIL$)"},
            {Says::not_started, R"(Cannot detect source of '|Can't open perl script ")", {2}},
        },
    .failed_cases = failed_cases,
}};

}  // namespace
}  // namespace grinder::runners::prove
