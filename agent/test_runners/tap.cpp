#include <algorithm>

#include "agent/test_runners/sections.hpp"

// The Test Anything Protocol as any program prints it, and the words of Perl's Test::More.
namespace grinder::runners::tap {
namespace {

FailedCases failed_cases(std::string_view log) {
  static const Pattern from_perl{R"(^ *#   Failed test(?: '(.*)'\n *#  )? )"};
  static const Pattern summary{R"(^Test Summary Report)"};
  static const Pattern end_of_perl{R"(^ *(?:[^ #\n]|# Looks like))"};
  static const Pattern point{R"(^ *not ok\b(?: \d+)?(?: -)? ?(.*)\n?)"};
  static const Pattern next_point{R"(^ *(?:ok\b|1\.\.\d|# (?:Looks like|Subtest|tests \d)))"};
  static const Pattern expected_to_fail{R"((?i)# *(?:todo|skip))"};
  FailedCases cases = cases_under(from_perl, summary, log);
  for (FailedCase& test : cases) {
    const size_t first_line = std::min(test.output.find('\n'), test.output.size());
    test.output.resize(first_line + text_before(end_of_perl, std::string_view(test.output).substr(first_line)).size());
  }
  if (!cases.empty()) return cases;
  cases = cases_under(point, next_point, log);
  std::erase_if(cases, [](const FailedCase& test) { return expected_to_fail.found_in(test.name); });
  return cases;
}

Cause explain(const FailedCase& failure) {
  static const Pattern perl_place{R"(\Aat (\S+) line (\d+)\.)"};
  static const Pattern comment{R"(^ *(?:# *|(?:---|\.\.\.)$))"};
  const std::string text = comment.replaced(failure.output, "");
  if (const Match place = perl_place.first_in(text)) return failure_at(failure, place, place.after);
  if (const MaybeCause exception = last_exception(failure.output)) return thrown_in(failure, *exception);
  Cause cause = error_line(text).value_or(Cause());
  cause.kind = "failure";
  cause.test = failure.name;
  cause.full_message = opening_words(text);
  return cause;
}

const KnownRunner runner{{
    .name = "TAP",
    .role = Runner::Role::host_framework,
    .if_empty = "its plan is empty, or every test was skipped",
    .signs =
        {
            {Says::under_way, R"(TAP version \d+$)"},
            {Says::ended | Says::nothing_ran, R"(1\.\.0(?: |$))"},
            {Says::ended | Says::plan | Says::unsure, R"(1\.\.(\d+)(?: *#| *$))"},
            {Says::point | Says::nothing_ran, R"(ok \d+\b.*(?i:# *skip))"},
            {Says::point | Says::case_passed, R"(ok (?:\d+\b|- )|not ok\b.*(?i:# *todo))"},
            {Says::point | Says::failed, R"(not ok\b)"},
            {Says::point | Says::unsure, R"(ok(?: |$))"},
            {Says::stopped, R"(Bail out!)"},
            {Says::is_here, R"( *#   Failed test)"},
        },
    .failed_cases = failed_cases,
    .explain = explain,
}};

}  // namespace
}  // namespace grinder::runners::tap
