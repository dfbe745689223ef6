#include "agent/test_runners/sections.hpp"

// GoogleTest, and cmocka, which prints the same markers. A test may end its output without a newline, so the markers
// are not tied to the margin.
namespace grinder::runners::googletest {
namespace {

FailedCases failed_cases(std::string_view log) {
  static const Pattern failure{R"(\S+:\d+: Failure$|unknown file: Failure$|^\[  ERROR   \] --- )"};
  static const Pattern verdict{R"(\[  FAILED  \] ([^\s,]+))"};
  static const Pattern start{R"(\[ RUN      \] (\S+))"};
  FailedCases cases;
  for (Match next = failure.first_in(log); next && cases.size() < max_failed_cases;) {
    const Match end = verdict.first_in(next.onwards());
    // A crash leaves no verdict, and --gtest_brief prints no start.
    const Match started = start.last_in(next.before);
    cases.push_back({started ? started.text(1) : end.text(1), std::string(end ? end.before : next.onwards())});
    next = failure.first_in(end.after);
  }
  return cases;
}

// The first line of a comparison is the same for all.
std::string heading_of(std::string_view lines) {
  std::string_view first = take_line(lines);
  if (first == "Failed") first = take_line(lines);
  if (first != "Expected equality of these values:") return std::string(first);
  const std::string left(trimmed(take_line(lines)));
  std::string_view right = trimmed(take_line(lines));
  if (right.starts_with("Which is:")) right = trimmed(take_line(lines));
  return "expected " + left + " == " + std::string(right);
}

Cause explain(const FailedCase& failure) {
  static const Pattern place{R"(([^\s\]]+):(\d+)(?:: |$))"};
  static const Pattern next_failure{R"(^\S+: Failure$|^\[ +[A-Z]+ +\] )"};
  static const Pattern of_cmocka{R"(\A\[  ERROR   \] --- (.*))"};
  if (const Match error = of_cmocka.first_in(failure.output))
    return failure_at(failure, place.first_in(error.after), error[1]);
  std::string_view lines = failure.output;
  const Match where = place.first_in(take_line(lines));
  Cause cause = failure_at(failure, where, text_before(next_failure, lines));
  cause.message = heading_of(lines);
  return cause;
}

// In its XML the place stands alone on the first line.
MaybeCause explain_report(std::string_view detail) {
  static const Pattern place_alone{R"(\A(?:\S+\.(?:cc|cpp|cxx|h|hpp):\d+|unknown file)\n)"};
  return place_alone.found_in(detail) ? MaybeCause(explain({.output = std::string(detail)})) : std::nullopt;
}

std::string running_case(std::string_view log) {
  static const Pattern event{R"(\[ RUN      \] (\S+)|\[       OK \]|\[  FAILED  \]|\[  SKIPPED \])"};
  return event.last_in(log).text(1);
}

const KnownRunner runner{{
    .name = "GoogleTest",
    .if_empty = "check --gtest_filter, and why tests are skipped or disabled",
    .only_lists = "--gtest_list_tests",
    .signs =
        {
            {Says::started, R"(.*\[==========\] (?:\S+: )?Running \d+ test)"},
            {Says::ended, R"(.*\[==========\] (?:\S+: )?\d+ test)"},
            {Says::failed, R"(.*\[  FAILED  \] )"},
            {Says::nothing_ran, R"(.*\[  PASSED  \] 0 test)"},
            {Says::cases_passed, R"(.*\[  PASSED  \] \d+ test)"},
            {Says::nothing_ran, R"(This program contains tests written using Google Test\.)"},
            {Says::is_here, R"(.*\[ RUN      \] |.*: Failure$)"},
        },
    .failed_cases = failed_cases,
    .explain = explain,
    .explain_report = explain_report,
    .running_case = running_case,
}};

}  // namespace
}  // namespace grinder::runners::googletest
