#include "agent/test_runners/sections.hpp"

// The consoles of JUnit 4 and 5, and the frameworks that run under them.
namespace grinder::runners::junit {
namespace {

FailedCases failed_cases(std::string_view log) {
  static const Pattern list{R"(^There (?:was|were) \d+ failures?:$)"};
  static const Pattern fourth{R"(^\d+\) (\S.*)\n)"};
  static const Pattern fifth{R"(^  JUnit \w+:(.+)\n(?:    \w+Source .*\n)?    => )"};
  static const Pattern end{R"(^(?:FAILURES!!!|Test run finished after ))"};
  // JUnit 5 leaves out the "at".
  static const Pattern bare_frame{R"(^ {7,}([\w$./@]+\.[\w$<>]+\(.*\))$)"};
  static const Pattern inner{R"(^ +(Caused by: ))"};
  FailedCases cases = cases_under(fourth, end, text_after(list, log));
  // PHPUnit prints the same headings.
  std::erase_if(cases, [](const FailedCase& test) { return test.output.find("\tat ") == std::string::npos; });
  if (!cases.empty()) return cases;
  cases = cases_under(fifth, end, log);
  for (FailedCase& test : cases)
    test.output = inner.replaced(bare_frame.replaced(std::move(test.output), "\tat \\1"), R"(\1)");
  return cases;
}

const KnownRunner runner{{
    .name = "JUnit",
    .if_empty = "check the classes and filters that it is given, and why tests are ignored",
    .signs =
        {
            {Says::under_way, R"(JUnit version 4\.)"},
            {Says::ended, R"(Time: [\d.,]+$)"},
            {Says::nothing_ran, R"(OK \(0 tests\)|\[ +0 tests successful +\])", {0, 2}},
            {Says::cases_passed, R"(OK \(\d+ tests?\)|\[ +\d+ tests successful +\])"},
            {Says::nothing_ran, R"(1\) initializationError\(org\.junit\.runner\.manipulation\.Filter\))", {1}},
            {Says::not_started, R"(1\) initializationError\(org\.junit\.runner\.JUnitCommandLineParseResult\))", {1}},
            {Says::not_started, R"(Usage: (?:ConsoleLauncher|junit) )", {255}},
            {Says::failed, R"(\d+\) \S+\([\w.$]+\)$|\[ +[1-9]\d* (?:tests|containers) failed +\])"},
            {Says::is_here, R"(There (?:was|were) \d+ failures?:$)"},
        },
    .own_frames = R"(__randomizedtesting\.|com\.carrotsearch\.randomizedtesting\.)"
                  R"(|org\.apache\.lucene\.(?:tests\.)?util\.(?:LuceneTestCase|TestRule))"
                  R"(|org\.(?:spockframework|scalatest|awaitility|codehaus\.groovy)\.|com\.google\.common\.truth\.)"
                  R"(|io\.kotest\.)",
    .failed_cases = failed_cases,
    .explain = java_failure,
}};

}  // namespace
}  // namespace grinder::runners::junit
