#include "agent/test_runners/sections.hpp"

// What the runners that have no file of their own tend to print, such as doctest, Meson, Automake, TestNG and Jasmine.
namespace grinder::runners::others {
namespace {

std::string blamed_case(std::string_view log) {
  static const Pattern verdict{
      R"(^ *(?:\[ *FAIL(?:ED)? *\]|FAIL(?:ED)?:?) +([\w.:/#-]+)(?: \(.*\)| \[.*\])?$)"
      R"(|^ *(?:\d+/\d+ )?(\w[\w.:/# -]*?)(?: \.+)? +(?:FAIL(?:ED)?|TIMEOUT)(?: +[\d.]+s.*)?$)"
      R"(|^TEST CASE: +(.+)|^ *(?:\xe2\x9c[\x95-\x98]|\xc3\x97) (\D.*?)(?: \(?[\d.]+ ?m?s\)?)?$)"};
  static const Pattern no_name{R"((?i)\A(?:build|tests?|(?:\w+ )?(?:test )?(?:suite|run|results?:?|status:?)|\d.*)\z)"};
  for (const Match& line : matches_of(verdict, log)) {
    std::string name = line.text(1) + line.text(2) + line.text(3) + line.text(4);
    if (!no_name.found_in(name)) return name;
  }
  return "";
}

const KnownRunner runner{{
    .name = "the test runner",
    .role = Runner::Role::fallback,
    .if_cached = "turn the build tool's cache off for it",
    .signs =
        {
            // Jasmine and ExUnit.
            {Says::total | Says::skipped, R"((\d+) (?:specs?|tests?), 0 failures, (\d+) (?:pending specs?|excluded)$)"},
            // Passes only keep a run from counting as empty when another of its runners found nothing to do.
            {Says::other_passes, R"(Ok: +[1-9]|# PASS: +[1-9]|\[doctest\] test cases: +[1-9]|Tests: succeeded [1-9])"
                                 R"(|Total tests run: [1-9]\d*, (?:Passes: [1-9]|Failures))"},
            {Says::other_passes,
             R"((?: *|ok \| )[1-9]\d* (?:tests? )?pass(?:ed)?\b|[1-9]\d* (?:specs?|scenarios?|doctests?)[, ])"
             R"(|(?:.*: |\s*)Executed [1-9]\d* (?:of|tests?,) |Passed: Total [1-9])"},
            {Says::retried, R"( +[1-9]\d* flaky$|Total tests run: .*Retries: [1-9]| +\(Attempt 1 of \d+\) )"},
            {Says::cached,
             R"(\S+:test(?::\S+)?: cache hit, |> nx run \S+:test +\[(?:local cache|remote cache|existing outputs))"},
            {Says::nothing_ran, R"(\[doctest\] test cases: +0 |Ok: +0 *$|No (?:suitable )?tests defined\.|# PASS: +0$)"
                                R"(|Total tests run: (?:0,|\d+, Passes: 0,))"},
            {Says::nothing_ran,
             R"((?i: *(?:INFO +)?(?:no|0) (?:tests?|specs|examples|scenarios|test cases)(?: (?:were|was))? (?:ran)"
             R"(|run|found|executed|selected|to run|matched)(?:[.!]?$| for \w+ / )))"},
            {Says::nothing_ran, R"((?i:0 (?:specs|tests|scenarios)(?:,? 0 (?:assertions|failures).*)?$))"
                                R"(|(?:.*: |\s*)Executed 0 (?:tests, with|of \d+))"},
            {Says::nothing_ran, R"(ok \| 0 passed \| 0 failed| 0 pass$|  \d+ skipped$)"},
        },
    .running_case = blamed_case,
}};

}  // namespace
}  // namespace grinder::runners::others
