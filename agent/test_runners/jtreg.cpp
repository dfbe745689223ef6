#include "agent/causes/hang_site.hpp"
#include "agent/test_runners/sections.hpp"

namespace grinder::runners::jtreg {
namespace {

// jtreg surrounds a test's output with pages of its own.
FailedCases failed_cases(std::string_view log) {
  static const Pattern result{R"(^TEST RESULT: (?:Failed|Error).*)"};
  static const Pattern start{R"(^TEST: (\S+))"};
  static const Pattern brief{R"(^(?:FAILED|Error): +(\S+\.(?:java|sh)\S*)$)"};
  FailedCases cases;
  for (Match end = result.first_in(log); end && cases.size() < max_failed_cases; end = result.first_in(end.after)) {
    const Match test = start.last_in(end.before);
    cases.push_back({test.text(1), std::string(test ? test.onwards() : end.before) + end.text(0)});
  }
  for (const Match& line : cases.empty() ? matches_of(brief, log) : std::vector<Match>())
    cases.push_back({line.text(1)});
  return cases;
}

// What went wrong in one test: a time-out, with the stacks that jtreg took, or the exception of its failed action.
FailedCases failed_actions(std::string_view log) {
  static const Pattern timed_out{R"(^Timeout information:$)"};
  static const Pattern failed{R"(^(?:test \S+: failure|ACTION: \w+ -- Failed.*)$)"};
  static const Pattern end_of_stacks{R"(--- Timeout information end)"};
  if (const Match timeout = timed_out.first_in(log))
    return {{"", std::string(text_before(end_of_stacks, timeout.after)), "jtreg timeout"}};
  const Match action = failed.first_in(log);
  if (!action || !first_java_exception(action.after)) return {};
  return {{"", std::string(action.after)}};
}

Cause explain(const FailedCase& failure) {
  return failure.ending.empty() ? java_failure(failure) : Cause{failure.ending, hang_site(failure.output).site};
}

const KnownRunner runner{{
    .name = "jtreg",
    .role = Runner::Role::launcher,
    .if_empty = "check the tests' @requires, the keywords and the list of problems",
    .only_lists = R"(jtreg\S* (?:.* )?-(?:l|listtests))",
    .signs =
        {
            {Says::failed, R"(Test results: .*\b(?:failed|error): \d)"},
            // A test that throws SkippedException counts as both.
            {Says::total | Says::skipped, R"(Test results: passed: (\d+); skipped: (\d+)$)"},
            {Says::cases_passed, R"(Test results: passed: \d)"},
            {Says::nothing_ran, R"(Test results: (?:no tests selected|skipped: \d|did not ))", {0, 1}},
            {Says::nothing_ran, R"(Error: No tests selected)", {1}},
            {Says::not_started,
             R"(Error: (?:Invalid option|Bad (?:value|param|option)|No value|Cannot (?:find|determine)))",
             {4, 5}},
            {Says::not_started,
             R"(Error: (?:Not a test or directory|failed to get JDK properties|JDK not found|No JDK specified))",
             {4, 5}},
            {Says::not_started, R"(Error: Unexpected exception occurred!)", {6}},
            {Says::not_started, R"(No java executable at )", {1}},
            {Says::is_here, R"(TEST RESULT: )"},
        },
    .failed_cases = failed_cases,
}};

const KnownRunner actions{{
    .name = "jtreg's actions",
    .role = Runner::Role::host_framework,
    .signs = {{Says::is_here, R"(Timeout information:$|ACTION: \w+ -- Failed|test \S+: failure$)"}},
    .failed_cases = failed_actions,
    .explain = explain,
}};

}  // namespace
}  // namespace grinder::runners::jtreg
