#include "agent/test_runners/sections.hpp"

// Ginkgo 1 and 2.
namespace grinder::runners::ginkgo {
namespace {

FailedCases failed_cases(std::string_view log) {
  static const Pattern heading{
      R"(\xe2\x80\xa2(?: Failure|! Panic|\.\.\. Timeout| \[(?:FAILED|PANICKED|TIMEDOUT)\]).*\n(.*)\n)"};
  static const Pattern end{R"(^-{30}$)"};
  static const Pattern node{R"(^ +(.*) \[(?:It|\w+Each)\]$)"};
  FailedCases cases = cases_under(heading, end, log);
  for (FailedCase& test : cases) {
    if (const Match leaf = node.first_in(test.output)) test.name += " " + leaf.text(1);
  }
  return cases;
}

Cause explain(const FailedCase& failure) {
  static const Pattern second_form{R"(\[(?:FAILED|PANICKED|TIMEDOUT)\] ((?:.*\n)+?) +In \[.*\] at: (\S+):(\d+))"};
  static const Pattern first_form{R"(\n\n((?:.*\n)+?) +(\S+\.go):(\d+)$)"};
  static const Pattern full_stack{R"(^ +Full Stack Trace\n)"};
  static const Pattern timeline{R"((?s)Timeline >>.*<< Timeline)"};
  const std::string output = timeline.replaced(failure.output, "");
  Match match = second_form.first_in(output);
  if (!match) match = first_form.first_in(output);
  Cause cause = failure_at(failure, {}, match[1]);
  if (match) cause.site = "at " + place_of(match[2], match[3]);
  if (const Match stack = full_stack.first_in(match.after); stack && match[1].starts_with("Test Panicked")) {
    // The place that it gives for a panic is in the runtime.
    std::string_view message = stack.before;
    take_line(message);
    cause = failure_at(failure, {}, message);
    cause.site = site_of(go_frames(stack.after));
  }
  // Gomega's first line is the one word "Expected".
  cause.message = cause.full_message;
  return cause;
}

const KnownRunner runner{{
    .name = "Ginkgo",
    .if_empty = "check --focus, --skip and --label-filter",
    .only_lists = R"((?:\bginkgo (?:.* )?--?|-ginkgo\.)dry-?[rR]un)",
    .signs =
        {
            {Says::under_way, R"(Will run \d+ of \d+ specs)"},
            // The Go test that holds the suite passes all the same.
            {Says::ended | Says::nothing_ran | Says::voids_next_pass, R"(Ran 0 of \d+ Specs in )"},
            {Says::ended, R"(Ran \d+ of \d+ Specs in )"},
            {Says::failed, R"(FAIL! -- )"},
            {Says::cases_passed | Says::retried, R"(SUCCESS! -- .* [1-9]\d* Flaked)"},
            {Says::cases_passed, R"(SUCCESS! -- [1-9]\d* Passed)"},
            // With several suites it prints one line for each.
            {Says::retried, R"(.*\[FLAKEY TEST - TOOK \d+ ATTEMPTS)"},
            {Says::nothing_ran, R"(\[\d+\] .* - 0/\d+ specs )"},
            {Says::cases_passed, R"(\[\d+\] .* - \d+/\d+ specs .*SUCCESS!)"},
            {Says::other_passes, R"(\[\d+\] .* - \d+/\d+ specs )"},
            {Says::not_started, R"( *Found no test suites$)", {1}},
            {Says::is_here, R"(Summarizing \d+ Failures?:)"},
        },
    .failed_cases = failed_cases,
    .in_any_order = true,
    .explain = explain,
}};

}  // namespace
}  // namespace grinder::runners::ginkgo
