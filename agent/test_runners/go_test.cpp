#include <map>
#include <utility>

#include "agent/test_runners/go_lines.hpp"
#include "agent/test_runners/sections.hpp"
#include "schema/base/json.hpp"

// go test, in its plain, -v and -json forms.
namespace grinder::runners::go_test {
namespace {

InnerLine unwrap(std::string_view line) {
  const Json event = Json::parse_or_null(line);
  const std::string output = plain_text(event["Output"].text());
  return {event["Package"].text(), output.substr(0, output.find('\n'))};
}

// As -v would print it, with the lines of each package together.
std::string unwrap_log(std::string log) {
  struct Package {
    std::string text;
    std::string test;
  };
  if (log.find(R"("Action":"output")") == std::string::npos) return log;
  std::map<std::string, Package> packages;
  for (std::string_view rest = log; !rest.empty();) {
    const std::string_view line = take_line(rest);
    const Json event = line.starts_with("{\"") ? Json::parse_or_null(line) : Json();
    Package& package = packages[event["Package"].text()];
    if (event["Action"].is_null()) package.text.append(line).push_back('\n');
    const std::string output = event["Output"].text();
    const std::string test = event["Test"].text();
    if (output.empty()) continue;
    if (std::exchange(package.test, test) != test && output.starts_with("    ") && !test.empty())
      package.text += "=== NAME  " + test + "\n";
    package.text += output;
  }
  std::string text;
  for (const auto& [name, package] : packages) text += package.text;
  return plain_text(text);
}

// With -v a test's lines follow a line that names it, and otherwise its verdict.
FailedCases failed_cases(std::string_view log) {
  static const Pattern naming{
      R"((?:^=== (?:RUN|CONT|NAME) +|--- (PASS|FAIL|SKIP): )(\S+).*\n|^(?:=== PAUSE |(?:ok  |FAIL)\t).*\n)"};
  std::map<std::string, std::string, std::less<>> outputs;
  FailedCases cases;
  for (Match line = naming.first_in(log); line && cases.size() < max_failed_cases;) {
    const Match next = naming.first_in(line.after);
    const std::string name = line.text(2);
    if (!name.empty()) outputs[name] += next ? next.before : line.after;
    if (line[1] == "FAIL") cases.push_back({name, outputs[name]});
    if (!line[1].empty()) outputs.erase(name);
    line = next;
  }
  return without_parents(std::move(cases));
}

MaybeCause explain_report(std::string_view detail) {
  static const Pattern logged{R"(^ +\S+_test\.go:\d+: )"};
  return logged.found_in(detail) ? MaybeCause(go_failure({.output = std::string(detail)})) : std::nullopt;
}

std::string running_case(std::string_view log) {
  static const Pattern event{R"(^=== RUN +(\S+)|--- (?:PASS|FAIL|SKIP): )"};
  return event.last_in(log).text(1);
}

const KnownRunner runner{{
    .name = "go test",
    .role = Runner::Role::host_framework,
    .if_empty = "check -run, the packages and the build tags, and why tests are skipped (-v)",
    .if_cached = "add -count=1",
    .only_lists = R"((?:\bgo test (?:.* )?-|-test\.)list)",
    .signs =
        {
            {Says::wraps, R"(\{".*"Action":"output")"},
            {Says::nothing_ran | Says::voids_passes, R"(testing: warning: no tests to run)"},
            {Says::nothing_ran | Says::program_ended,
             R"(ok +\t.*\[no tests to run\]|\? +\t.*\[no test files\]|\t\S+\t\tcoverage: 0\.0%)"},
            {Says::cached | Says::program_ended, R"(ok +\t\S+\t\(cached\))"},
            {Says::program_passed, R"(ok +\t)"},
            {Says::failed | Says::program_ended, R"(FAIL\t)"},
            {Says::case_started, R"(=== RUN   (?:(\S+)/)?)"},
            {Says::failed | Says::case_ended, R"(.*--- FAIL: (\S+))"},
            {Says::nothing_ran | Says::case_ended, R"(.*--- SKIP: (\S+))"},
            {Says::case_passed, R"(.*--- PASS: (\S+)|Benchmark\S+\s+\d+\s)"},
            {Says::case_ended, R"(PASS$)"},
            {Says::not_started, R"(usage: go test |flag provided but not defined: -test\.)", {2}},
            {Says::not_started,
             R"(cannot find package "|no Go files in |stat \S+: directory not found)"
             R"(|go: (?:go\.mod file not found|cannot find main module))",
             {1}},
        },
    .unwrap = unwrap,
    .unwrap_log = unwrap_log,
    .failed_cases = failed_cases,
    .in_any_order = true,
    .explain = go_failure,
    .explain_report = explain_report,
    .running_case = running_case,
}};

}  // namespace
}  // namespace grinder::runners::go_test
