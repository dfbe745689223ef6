#include "agent/test_runners/sections.hpp"

// cargo test, and any other program that is built with Rust's test harness.
namespace grinder::runners::cargo_test {
namespace {

FailedCases failed_cases(std::string_view log) {
  static const Pattern heading{R"(^---- (.+) stdout ----\n)"};
  static const Pattern end{R"(^failures:$)"};
  static const Pattern verdict{R"(^test (.+?)(?: - should panic)? \.\.\. FAILED$)"};
  static const Pattern failures{R"(^failures:\n)"};
  FailedCases cases = cases_under(heading, end, text_after(failures, log));
  if (!cases.empty()) return cases;
  // With --nocapture the output is not sorted by test.
  if (const Match first = verdict.first_in(log)) cases.push_back({first.text(1), std::string(log)});
  return cases;
}

Cause explain(const FailedCase& failure) {
  static const Pattern panic{R"(panicked at .*:\n)"};
  static const Pattern no_panic{R"(^note: (test did not panic as expected))"};
  static const Pattern end_of_error{R"(\n\n|\ntest )"};
  static const Pattern returned{R"(^Error: )"};
  // Other threads may have panicked on purpose.
  const size_t own = failure.output.find("thread '" + failure.name + "'");
  const std::string_view output = std::string_view(failure.output).substr(own == std::string::npos ? 0 : own);
  if (MaybeCause cause = rust_panic(output)) {
    cause->full_message = opening_words(text_after(panic, output));
    if (cause->message_counts) cause->test = failure.name;
    return *cause;
  }
  if (const Match note = no_panic.first_in(output)) return failure_at(failure, {}, note[1]);
  const Match error = returned.last_in(output);
  return failure_at(failure, {}, error ? text_before(end_of_error, error.onwards()) : "");
}

std::string running_case(std::string_view log) {
  static const Pattern open{R"(^test (\S+) \.\.\. (?:$|[^oiFb]))"};
  return open.last_in(log).text(1);
}

const KnownRunner runner{{
    .name = "cargo test",
    .if_empty = "check the filter and the features, and whether the tests are ignored",
    .only_lists = R"(\bcargo (?:.* )?test (?:.* )?--(?:list|no-run))",
    .signs =
        {
            {Says::started | Says::unsure, R"(running \d+ tests?$)"},
            {Says::ended | Says::failed, R"(.*test result: FAILED\. \d+ passed)"},
            {Says::ended | Says::nothing_ran, R"(.*test result: ok\. 0 passed; 0 failed; \d+ ignored; 0 measured)"},
            {Says::ended | Says::cases_passed, R"(.*test result: ok\. \d+ passed)"},
            {Says::not_started,
             R"(error: (?:Unrecognized option: '|no test target named |could not find `Cargo\.toml`))"
             R"(|Usage: cargo (?:test|nextest) )",
             {1, 2, 101}},
            {Says::is_here, R"( +Running (?:unittests )?\S+ \(\S+\)$| +Doc-tests \S+$|test \S+ \.\.\. )"},
        },
    .failed_cases = failed_cases,
    .in_any_order = true,
    .explain = explain,
    .running_case = running_case,
}};

}  // namespace
}  // namespace grinder::runners::cargo_test
