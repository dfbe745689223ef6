#include "agent/test_runners/sections.hpp"

// Maven, with its Surefire and Failsafe plugins.
namespace grinder::runners::maven {
namespace {

FailedCases failed_cases(std::string_view log) {
  static const Pattern heading{
      R"(^(?:\[ERROR\] )?([^\s\[].*?)(?: --)? +Time elapsed: [\d.,]+ s(?:ec)? +<<< (?:FAILURE|ERROR)!\n)"};
  static const Pattern end{R"(^\[(?:INFO|WARNING|ERROR)\])"};
  static const Pattern crashed{R"(Crashed tests:\n(?:\[ERROR\] )?(\S+))"};
  FailedCases cases = cases_under(heading, end, log);
  std::erase_if(cases, [](const FailedCase& test) { return test.name.starts_with("Tests run: "); });
  if (const Match fork = cases.empty() ? crashed.first_in(log) : Match())
    cases.push_back({fork.text(1), "the forked JVM ended before its tests did"});
  return cases;
}

const KnownRunner runner{{
    .name = "Maven",
    .if_empty = "check -Dtest and -DskipTests, or move a step that only builds to --setup",
    .if_cached = "add -Dmaven.build.cache.enabled=false",
    .signs =
        {
            {Says::retried | Says::cases_passed,
             R"((?:\[\w+\] )?Tests run: \d+, Failures: 0, Errors: 0, .*Flakes: [1-9])"},
            // With -q only the tries are printed.
            {Says::retried, R"(\[ERROR\] +Run 1: )"},
            {Says::total | Says::skipped, R"((?:\[\w+\] )?Tests run: (\d+), Failures: 0, Errors: 0, Skipped: (\d+))"},
            {Says::failed | Says::ignored_failure,
             R"((?:\[ERROR\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?$)"},
            {Says::cached, R"(\[INFO\] Skipping plugin execution \(cached\): (?:surefire|failsafe):)"},
            {Says::failed,
             R"((?:\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: |.*The forked VM terminated without)"},
            {Says::ignored_failure, R"(\[ERROR\] There are test failures)"},
            {Says::nothing_ran,
             R"(\[INFO\] (?:\[\S+\] )?(?:--- (?:maven-)?(?:surefire|failsafe)\S*:(?:integration-)?test )"
             R"(|Tests are skipped\.|No tests to run\.))"},
            {Says::nothing_ran,
             R"(\[ERROR\] Failed to execute goal .*: No tests (?:were executed|matching pattern))",
             {1}},
            {Says::not_started,
             R"(\[ERROR\] (?:Unknown lifecycle phase|The build could not read)"
             R"(|The goal you specified requires a project)|Unable to parse command line options: )",
             {1}},
            {Says::is_here, R"(.*<<< (?:FAILURE|ERROR)!)"},
        },
    .failed_cases = failed_cases,
    .explain = java_failure,
}};

}  // namespace
}  // namespace grinder::runners::maven
