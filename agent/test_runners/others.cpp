#include "agent/test_runners/sections.hpp"

// What the runners that have no file of their own tend to print, such as doctest, Meson, Automake, TestNG and Jasmine.
namespace grinder::runners::others {
namespace {

std::string blamed_case(std::string_view log) {
  static const Pattern verdict{
      R"(^ *(?:\[ *FAIL(?:ED)? *\]|FAIL(?:ED)?:?) +([\w.:/#-]+)(?: \(.*\)| \[.*\])?$|^ *(?:\d+/\d+ )?(\w[\w.:/# -]*?)(?: \.+)? +(?:FAIL(?:ED)?|TIMEOUT)(?: +[\d.]+s.*)?$)"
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
    .signs =
        {
            // Passes only keep a run from counting as empty when another of its runners found nothing to do.
            {Says::other_passes,
             R"(Ok: +[1-9]|# PASS: +[1-9]|\[doctest\] test cases: +[1-9]|Tests: succeeded [1-9]|Total tests run: [1-9]\d*, (?:Passes: [1-9]|Failures)| *[1-9]\d* (?:tests? )?passed\b|[1-9]\d* (?:specs?|scenarios?)[, ])"},
            {Says::retried, R"( +[1-9]\d* flaky$|Total tests run: .*Retries: [1-9])"},
            {Says::cached,
             R"(\S+:test: cache hit, |> nx run \S+:test +\[(?:local cache|remote cache|existing outputs))"},
            {Says::nothing_ran,
             R"(\[doctest\] test cases: +0 |Ok: +0 *$|No (?:suitable )?tests defined\.|# PASS: +0$|Total tests run: (?:0,|\d+, Passes: 0,))"},
            {Says::nothing_ran,
             R"((?i: *(?:no|0) (?:tests?|specs|examples|scenarios|test cases)(?: (?:were|was))? (?:ran|run|found|executed|selected|to run|matched)[.!]?$))"},
            {Says::nothing_ran,
             R"(0 (?:specs|tests|scenarios)(?:, 0 (?:assertions|failures).*)?$|Executed 0 (?:tests, with|of \d+))"},
        },
    .running_case = blamed_case,
}};

}  // namespace
}  // namespace grinder::runners::others
