#include "agent/test_runners/sections.hpp"

// node:test, with its TAP and its spec reporter.
namespace grinder::runners::node_test {
namespace {

// The error and the stack of a YAML block, as Node would print them.
std::string error_in_yaml(const std::string& block) {
  static const Pattern error{R"(^error: (?:\|-\n((?: .*\n|\n)+)|['"`]?(.*?)['"`]?\n))"};
  static const Pattern type{R"(^name: '(\w+)')"};
  static const Pattern stack{R"(^stack: \|-\n((?: .*\n)+))"};
  static const Pattern location{R"(^location: '(.*)')"};
  static const Pattern margin{R"(^ +)"};
  const Match words = error.first_in(block);
  const Match name = type.first_in(block);
  const Match frames = stack.first_in(block);
  const Match place = location.first_in(block);
  return (name ? name.text(1) + ": " : "") + std::string(trimmed(words.text(1) + words.text(2))) + "\n" +
         margin.replaced(frames.text(1), "    at ") + (place ? "    at " + place.text(1) + "\n" : "");
}

FailedCases failed_cases(std::string_view log) {
  static const Pattern in_tap{R"(^ *not ok \d+ - (.*)\n +---\n)"};
  static const Pattern end_of_yaml{R"(^ +\.\.\.$)"};
  static const Pattern list{R"(^\xe2\x9c\x96 failing tests:$)"};
  static const Pattern in_spec{R"(^\xe2\x9c\x96 (.*) \([\d.]+ms\)\n)"};
  static const Pattern next_in_spec{R"(^test at |^\xe2\x9c\x96 )"};
  FailedCases cases = cases_under(in_tap, end_of_yaml, log);
  std::erase_if(cases, [](const FailedCase& test) {
    return test.name.find(" # TODO") != std::string::npos || test.output.find("'subtestsFailed'") != std::string::npos;
  });
  for (FailedCase& test : cases) test.output = error_in_yaml(dedented(test.output));
  return cases.empty() ? cases_under(in_spec, next_in_spec, text_after(list, log)) : cases;
}

MaybeCause explain_report(std::string_view detail) {
  static const Pattern block{R"(^ +---\n((?: .*\n|\n)*? +failureType: '(?:.*\n)*?) +\.\.\.$)"};
  const Match yaml = block.first_in(detail);
  if (!yaml) return std::nullopt;
  return javascript_failure({.output = error_in_yaml(dedented(yaml[1]))});
}

const KnownRunner runner{{
    .name = "node:test",
    .if_empty = "check --test-name-pattern and the paths, and why tests are skipped",
    .signs =
        {
            {Says::failed | Says::unsure, R"((?:#|\xe2\x84\xb9) (?:fail|cancelled) +[1-9]\d*$)"},
            // A suite whose tests were all skipped has a line that says "ok".
            {Says::nothing_ran | Says::voids_passes | Says::sums_up | Says::unsure,
             R"((?:#|\xe2\x84\xb9|\t<!--) pass +0(?: -->)?$)"},
            {Says::cases_passed | Says::sums_up | Says::unsure, R"((?:#|\xe2\x84\xb9|\t<!--) pass +\d+(?: -->)?$)"},
            // After process.exit the totals are printed all the same, but the suite has no verdict.
            {Says::under_way | Says::unsure, R"(# Subtest: |\xe2\x96\xb6 .*[^)]$)"},
            {Says::ended | Says::unsure, R"((?:not )?ok \d|(?:\xe2[\x96\x9c].|\xef\xb9\xa3) .* \([\d.]+ms\))"},
            {Says::not_started, R"(Could not find '.*'$)", {1}},
            {Says::not_started, R"(\S*node: bad option: )", {9}},
            {Says::unsure, R"( +failureType: ')"},
        },
    .failed_cases = failed_cases,
    .explain = javascript_failure,
    .explain_report = explain_report,
}};

}  // namespace
}  // namespace grinder::runners::node_test
