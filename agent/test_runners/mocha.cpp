#include "agent/test_runners/sections.hpp"

namespace grinder::runners::mocha {
namespace {

FailedCases failed_cases(std::string_view log) {
  static const Pattern failing{R"(^ +\d+ failing$)"};
  static const Pattern heading{R"(^  \d+\) ((?:.*[^:\n]\n){0,20}.*):\n)"};
  static const Pattern end{R"(^Node\.js v\d|^npm |^-{10})"};
  static const Pattern blanks{R"(\s*\n\s*)"};
  FailedCases cases = cases_under(heading, end, text_after(failing, log));
  for (FailedCase& test : cases) test.name = blanks.replaced(test.name, " ");
  return cases;
}

const KnownRunner runner{{
    .name = "mocha",
    .if_empty = "check --grep and the paths, and why tests are pending",
    .only_lists = R"(\bmocha (?:.* )?--dry-run)",
    .signs =
        {
            {Says::nothing_ran, R"( +0 passing \(\d+\w+\)$)", {0, 1}},
            {Says::cases_passed, R"( +\d+ passing \(\d+\w+\)$)"},
            {Says::failed, R"( +[1-9]\d* failing$)"},
            {Says::mid_run, R"((?:  ){2,}\xe2\x9c\x94 )"},
            {Says::not_started,
             R"(Error: (?:No test files found|Not enough arguments following))"
             R"(|\S+ ERROR: TypeError: Could not load reporter)",
             {1}},
        },
    .failed_cases = failed_cases,
    .explain = javascript_failure,
}};

}  // namespace
}  // namespace grinder::runners::mocha
