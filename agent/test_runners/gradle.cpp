#include "agent/test_runners/sections.hpp"

namespace grinder::runners::gradle {
namespace {

FailedCases failed_cases(std::string_view log) {
  static const Pattern heading{R"(^([^\s>].* > .*) FAILED\n)"};
  static const Pattern end{R"(^\S)"};
  return cases_under(heading, end, log);
}

Cause explain(const FailedCase& failure) {
  static const Pattern short_form{R"(\A\s*([\w.$]+) at (\S+):(\d+)$)"};
  const Match brief = short_form.first_in(failure.output);
  if (!brief) return java_failure({failure.name, dedented(failure.output)});
  return {.kind = unqualified(brief[1]), .site = "at " + place_of(brief[2], brief[3]), .test = failure.name};
}

const KnownRunner runner{{
    .name = "Gradle",
    .if_empty = "check --tests and the task, or give --report if the build logs only its skipped tests",
    .if_cached = "add --rerun after the task, or cleanTest before it and --no-build-cache",
    .only_lists = R"(gradlew? (?:.* )?(?:-m|--dry-run|--test-dry-run))",
    .signs =
        {
            // These only look like tasks that run the project's tests.
            {Says::is_here, R"((?:> Task )?:(?:buildSrc|build-logic):)"},
            {Says::is_here,
             R"((?:> Task )?(?::[\w.-]+)*:(?:clean|compile|process|generate|assemble|checkstyle|pmd|spotbugs)"
             R"(|detekt|lint|kapt|ksp|check|forbiddenApis|animalsniffer|delombok|license|jacoco)[A-Z])"},
            {Says::is_here, R"((?:> Task )?(?::[\w.-]+)*:(?:[abd-su-z]|t[^e]|c[^o]|co[^n])\w*(?:Unit|Android)Test\b)"},
            {Says::cached,
             R"((?:> Task )?(?::[\w.-]+)*:(?:test(?:\w*\d+|Integration)?|\w+Tests?) (?:UP-TO-DATE|FROM-CACHE)$)"},
            {Says::nothing_ran,
             R"((?:> Task )?(?::[\w.-]+)*:(?:test(?:\w*\d+|Integration)?|\w+Tests?) (?:NO-SOURCE|SKIPPED)$)"},
            // The line comes before its tests, whose results are printed only if the build asks for that.
            {Says::program_started | Says::case_passed,
             R"((?:> Task )?(?::[\w.-]+)*:(?:test(?:\w*\d+|Integration)?|\w+Tests?)$)"},
            {Says::is_here, R"(> Task :)"},
            {Says::nothing_ran | Says::voids_passes, R"([^\s>].* > .* SKIPPED$)"},
            {Says::cases_passed, R"([^\s>].* > .* PASSED$)"},
            {Says::failed, R"([^\s>].* > .* FAILED$)"},
            {Says::passed_in_the_end, R"(BUILD SUCCESSFUL)"},
            {Says::nothing_ran, R"(> No tests found for given includes)", {1}},
            {Says::not_started, R"(Task '.*' not found in |(?:> )?Unknown command-line option )", {1}},
        },
    .failed_cases = failed_cases,
    .in_any_order = true,
    .explain = explain,
}};

}  // namespace
}  // namespace grinder::runners::gradle
