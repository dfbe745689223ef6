#include "agent/test_runners/sections.hpp"

namespace grinder::runners::catch2 {
namespace {

FailedCases failed_cases(std::string_view log) {
  static const Pattern heading{R"(^-{79}\n((?:.+\n){1,8}?)-{79}\n)"};
  static const Pattern end{R"(^={79}$)"};
  static const Pattern blanks{R"(\s*\n\s*)"};
  FailedCases cases = cases_under(heading, end, log);
  std::erase_if(cases, [](const FailedCase& test) { return test.output.find(": FAILED:") == std::string::npos; });
  for (FailedCase& test : cases) test.name = blanks.replaced(test.name, " / ");
  return cases;
}

Cause explain(const FailedCase& failure) {
  static const Pattern failed{R"((\S+):(\d+): FAILED:\n(?:(?:explicitly|due to) .*:\n)?((?:.+\n?)*))"};
  const Match match = failed.first_in(failure.output);
  return failure_at(failure, match, match[3]);
}

std::string running_case(std::string_view log) {
  const FailedCases cases = failed_cases(log);
  const bool crashed =
      !cases.empty() && cases.back().output.find("due to a fatal error condition") != std::string::npos;
  return crashed ? cases.back().name : "";
}

const KnownRunner runner{{
    .name = "Catch2",
    .if_empty = "check the names and tags that it is given",
    .only_lists = "--list-(?:tests|test-names-only|tags)",
    .signs =
        {
            {Says::under_way, R"(Randomness seeded to: \d+$)"},
            {Says::ended | Says::nothing_ran, R"(No tests ran$|test cases: +\d+ \| +\d+ skipped$)", {0, 2, 4}},
            {Says::ended | Says::failed, R"(test cases: .*\| +[1-9]\d* failed(?: \||$))"},
            {Says::ended | Says::cases_passed, R"(All tests passed \(\d+ assertion|test cases: +[1-9]\d* \| )"},
            {Says::not_started, R"(Error\(s\) in input:$)", {1, 255}},
            {Says::is_here, R"(\S+ is a Catch2? v\S+ host application)"},
        },
    .failed_cases = failed_cases,
    .explain = explain,
    .running_case = running_case,
}};

}  // namespace
}  // namespace grinder::runners::catch2
