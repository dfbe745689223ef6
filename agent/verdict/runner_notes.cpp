#include "agent/verdict/runner_notes.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "schema/base/text.hpp"

namespace grinder {
namespace {

enum class Says : uint8_t {
  started,
  ended,
  cases_passed,
  something_passed,  // A whole program or package, whose cases may all have been skipped.
  failed,
  nothing_ran,
  not_started,
  // These mean something only together with earlier lines.
  program_started,
  program_passed,
  program_skipped,
  target_failed,
  go_test_passed,
  go_test_skipped,
  go_package_passed,
  go_package_cached,
  make_failed,
};

struct Rule {
  Rule(std::string_view runner, Says says, std::string_view line, std::array<int, 2> statuses = {})
      : runner(runner), says(says), line(line), statuses(statuses) {}

  std::string_view runner;
  Says says;
  Pattern line;
  std::array<int, 2> statuses;  // What the runner exits with, when it ran nothing or could not start.
};

// The first rule that matches a line decides. A test may end its output without a newline, so the rules for runners
// that share their output with the tests are not tied to the margin.
const Rule rules[] = {
    {"GoogleTest", Says::started, R"(\[==========\] Running \d+ tests? from)"},
    {"GoogleTest", Says::ended, R"(\[==========\] \d+ tests? from)"},
    {"GoogleTest", Says::failed, R"(\[  FAILED  \] )"},
    {"GoogleTest", Says::nothing_ran, R"(\[  PASSED  \] 0 tests\.)"},
    {"GoogleTest", Says::cases_passed, R"(\[  PASSED  \] \d+ tests?\.)"},
    {"GoogleTest", Says::nothing_ran, R"(^This program contains tests written using Google Test\.)"},

    {"ctest", Says::nothing_ran, R"(^No tests were found!!!|^No test configuration file found!)", {0, 8}},
    {"ctest", Says::program_started, R"(^ +Start +\d+: )"},
    {"ctest", Says::program_skipped, R"(Test +#\d+: .*\*\*\*(?:Skipped|Not Run \(Disabled\)) )"},
    {"ctest", Says::failed, R"(Test +#\d+: .*\*\*\*(?:Failed|Timeout|Exception))"},
    {"ctest", Says::program_passed, R"(Test +#\d+: .* Passed +[\d.]+ sec)"},
    {"ctest", Says::not_started, R"(^Unable to find executable: )", {8, 8}},

    {"pytest", Says::started, R"(^=+ test session starts =+$)"},
    {"pytest", Says::failed, R"(^=* ?(?:\d+ [a-z ]+, )*[1-9]\d* (?:failed|errors?)(?:, .*)? in [\d.]+ ?s)"},
    {"pytest", Says::cases_passed, R"(^=* ?(?:\d+ [a-z ]+, )*[1-9]\d* (?:x?passed|xfailed)(?:, .*)? in [\d.]+ ?s)"},
    {"pytest", Says::nothing_ran, R"(^=* ?(?:no tests ran|\d+ (?:skipped|deselected)(?:, .*)?) in [\d.]+ ?s)", {0, 5}},
    {"pytest", Says::nothing_ran, R"(^=* ?(?:no|[\d/]+) tests? collected.* in [\d.]+ ?s)", {0, 5}},
    {"pytest", Says::nothing_ran, R"(^=* ?\d+ warnings? in [\d.]+ ?s)", {5, 5}},
    {"pytest", Says::ended, R"(^=+ .* in [\d.]+ ?s.* =+$)"},
    {"pytest", Says::not_started, R"(^ERROR: (?:usage: |file or directory not found|not found: ))", {4, 4}},
    {"pytest", Says::not_started, R"(^ERROR: Wrong expression passed|^ImportError while loading conftest)", {4, 4}},

    {"unittest", Says::nothing_ran, R"(^Ran 0 tests in [\d.]+s$)", {0, 5}},
    {"unittest", Says::something_passed, R"(^Ran \d+ tests? in [\d.]+s$)"},
    {"unittest", Says::failed, R"(^FAILED \((?:failures|errors)=)"},

    {"go test", Says::nothing_ran, R"(^ok +\t.*\[no tests to run\]|^testing: warning: no tests to run)"},
    {"go test", Says::nothing_ran, R"(^\? +\t.*\[no test files\])"},
    {"go test", Says::failed, R"(^FAIL\t|^ *--- FAIL: )"},
    {"go test", Says::go_test_passed, R"(^ *--- PASS: |^Benchmark\S+\s+\d+\s)"},
    {"go test", Says::go_test_skipped, R"(^--- SKIP: )"},
    {"go test", Says::go_package_cached, R"(^ok +\t\S+\t\(cached\))"},
    {"go test", Says::go_package_passed, R"(^ok +\t)"},

    {"cargo test", Says::failed, R"(test result: FAILED\. \d+ passed)"},
    {"cargo test", Says::nothing_ran, R"(test result: ok\. 0 passed; 0 failed; \d+ ignored; 0 measured)"},
    {"cargo test", Says::cases_passed, R"(test result: ok\. \d+ passed)"},

    {"jtreg", Says::failed, R"(^Test results: .*\b(?:failed|error): \d)"},
    {"jtreg", Says::cases_passed, R"(^Test results: passed: \d)"},
    {"jtreg", Says::nothing_ran, R"(^Test results: (?:no tests selected|skipped: \d|did not ))", {0, 1}},
    {"jtreg", Says::nothing_ran, R"(^Error: No tests selected)", {1, 1}},
    {"jtreg", Says::not_started, R"(^Error: (?:Invalid option|Bad (?:value|param|option)|No value))", {4, 5}},
    {"jtreg", Says::not_started, R"(^Error: (?:Cannot (?:find|determine)|Not a test or directory))", {4, 5}},
    {"jtreg", Says::not_started, R"(^Error: (?:failed to get JDK properties|JDK not found|No JDK specified))", {4, 5}},
    {"jtreg", Says::not_started, R"(^No java executable at )", {1, 1}},

    {"the JVM", Says::not_started, R"(^(?:Unrecognized|Improperly specified) VM option|^JVMJ9VM007E )", {1, 1}},
    {"the JVM", Says::not_started, R"(^Unrecognized option: -|^Error: Could not create the Java Virtual)", {1, 1}},
    {"the JVM", Says::not_started, R"(^Error: (?:Could not find or load main class|Unable to access jarfile))", {1, 1}},

    {"TKG", Says::program_started, R"(^Running test \S+ \.\.\.$)"},
    {"TKG", Says::target_failed, R"(^\S+_\d+_FAILED$)", {2, 2}},
    {"TKG", Says::program_passed, R"(^\S+_\d+_PASSED$)"},
    {"TKG", Says::nothing_ran, R"(^TOTAL: \d+ +EXECUTED: 0 )"},
    {"TKG", Says::nothing_ran, R"(^Error: cannot find the following tests: )", {2, 2}},

    // These only keep a run from counting as empty when another of its runners found nothing to do.
    {"JUnit", Says::something_passed, R"(^OK \([1-9]\d* tests?\)|Tests run: [1-9])"},
    {"TAP", Says::something_passed, R"(^1\.\.[1-9]\d*$|^All tests successful\.)"},

    {"make", Says::make_failed, R"(^g?make(?:\[\d+\])?: \*\*\* .* Error \d+$)"},
};

std::string any_rule() {
  Strings sources;
  for (const Rule& rule : rules) sources.emplace_back(rule.line.source());
  return join(sources, "|");
}

void note(std::map<int, std::string>& reasons, const Rule& rule, const std::string& words = " ran no test") {
  for (const int status : rule.statuses) reasons.emplace(status, std::string(rule.runner) + words);
}

}  // namespace

const Pattern& RunnerNotes::telling_lines() {
  static const std::string source = any_rule();
  static const Pattern pattern{source};
  return pattern;
}

void RunnerNotes::read(std::string_view line) {
  const auto* rule = std::find_if(std::begin(rules), std::end(rules),
                                  [line](const Rule& candidate) { return candidate.line.found_in(line); });
  if (rule == std::end(rules)) return;
  if (rule->runner == unfinished_) unfinished_ = {};
  switch (rule->says) {
    case Says::started: unfinished_ = rule->runner; break;
    case Says::ended: break;
    case Says::cases_passed: cases_passed_ = true; break;
    case Says::something_passed: something_passed_ = true; break;
    case Says::failed: failed_ = true; break;
    case Says::nothing_ran:
      program_ran_nothing_ = rule->runner;
      note(nothing_ran_, *rule);
      break;
    case Says::not_started: note(not_started_, *rule, " could not start: " + shortened(printable(line), 200)); break;
    case Says::program_started: program_ran_nothing_ = {}; break;
    case Says::program_passed:
      // ctest and TKG pass a program that ran nothing.
      if (std::exchange(program_ran_nothing_, {}).empty()) something_passed_ = true;
      break;
    case Says::program_skipped: note(nothing_ran_, *rule); break;
    case Says::target_failed:
      // TKG fails a target whose jtreg selected no test.
      if (std::exchange(program_ran_nothing_, {}) != "jtreg") failed_ = true;
      note(nothing_ran_, *rule, " ran no test: jtreg selected none");
      break;
    case Says::go_test_passed: go_package_ = GoPackage::some_passed; break;
    case Says::go_test_skipped:
      if (go_package_ == GoPackage::quiet) go_package_ = GoPackage::all_skipped;
      note(nothing_ran_, *rule);
      break;
    case Says::go_package_passed:
      if (std::exchange(go_package_, GoPackage::quiet) != GoPackage::all_skipped) something_passed_ = true;
      break;
    case Says::go_package_cached:
      go_package_ = GoPackage::quiet;
      replayed_ = true;
      break;
    case Says::make_failed:
      if (!status_under_make_) status_under_make_ = to_integer(line.substr(line.rfind(' ') + 1));
      break;
  }
}

std::string RunnerNotes::explanation(const ByStatus& reasons, int status) const {
  // make exits with 2 whatever its recipe exited with.
  constexpr int make_failure = 2;
  auto found = reasons.find(status);
  if (found == reasons.end() && status == make_failure && status_under_make_) found = reasons.find(*status_under_make_);
  return found == reasons.end() ? "" : found->second;
}

}  // namespace grinder
