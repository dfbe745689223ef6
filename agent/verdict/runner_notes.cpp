#include "agent/verdict/runner_notes.hpp"

#include <algorithm>
#include <array>

#include "schema/base/text.hpp"

namespace grinder {
namespace {

enum class Says : uint8_t {
  started,
  ran,
  failed,
  nothing_ran,
  not_started,
  // These mean something only together with other lines.
  go_package_passed,
  go_test_skipped,
  jtreg_selected_nothing,
  target_started,
  target_failed,
  make_failed,
};

struct Rule {
  Says says;
  std::string_view runner;
  Pattern line;
  std::array<int, 2> statuses{};  // What the runner exits with, when it ran nothing or could not start.
};

// The first rule that matches a line decides. A test may end its output without a newline, so the rules for runners
// that share their output with the tests are not tied to the margin.
const Rule rules[] = {
    {Says::started, "GoogleTest", Pattern{R"(\[==========\] Running \d+ tests? from)"}},
    {Says::failed, "GoogleTest", Pattern{R"(\[  FAILED  \] )"}},
    {Says::nothing_ran, "GoogleTest", Pattern{R"(\[  PASSED  \] 0 tests\.)"}},
    {Says::ran, "GoogleTest", Pattern{R"(\[  PASSED  \] \d+ tests?\.)"}},
    {Says::nothing_ran, "GoogleTest", Pattern{R"(^This program contains tests written using Google Test\.)"}},

    {Says::nothing_ran, "ctest", Pattern{R"(^No tests were found!!!|^No test configuration file found!)"}, {0, 8}},
    {Says::nothing_ran, "ctest", Pattern{R"(Test +#\d+: .*\*\*\*(?:Skipped|Not Run \(Disabled\)) )"}},
    {Says::failed, "ctest", Pattern{R"(Test +#\d+: .*\*\*\*(?:Failed|Timeout|Exception))"}},
    {Says::ran, "ctest", Pattern{R"(Test +#\d+: .* Passed +[\d.]+ sec)"}},
    {Says::not_started, "ctest", Pattern{R"(^Unable to find executable: )"}, {8, 8}},

    {Says::started, "pytest", Pattern{R"(^=+ test session starts =+$)"}},
    {Says::failed, "pytest",
     Pattern{R"(^(?:=+ )?(?:\d+ \w+, )*[1-9]\d* (?:failed|errors?)(?:, \d+ [a-z ]+)* in [\d.]+ ?s)"}},
    {Says::ran, "pytest",
     Pattern{R"(^(?:=+ )?(?:\d+ \w+, )*[1-9]\d* (?:x?passed|xfailed)(?:, \d+ [a-z ]+)* in [\d.]+ ?s)"}},
    {Says::nothing_ran,
     "pytest",
     Pattern{
         R"(^(?:=+ )?(?:no tests ran|\d+ (?:skipped|deselected)(?:, \d+ \w+)*|(?:no|[\d/]+) tests? collected.*) in [\d.]+ ?s)"
         R"(|^=+ \d+ warnings? in [\d.]+ ?s)"},
     {0, 5}},
    {Says::not_started,
     "pytest",
     Pattern{R"(^ERROR: (?:usage: |file or directory not found|not found: |Wrong expression passed to))"
             R"(|^ImportError while loading conftest)"},
     {4, 4}},

    {Says::nothing_ran, "unittest", Pattern{R"(^Ran 0 tests in [\d.]+s$)"}, {0, 5}},
    {Says::ran, "unittest", Pattern{R"(^Ran \d+ tests? in [\d.]+s$)"}},

    {Says::nothing_ran, "go test",
     Pattern{R"(^ok +\t.*\[no tests to run\]|^\? +\t.*\[no test files\]|^testing: warning: no tests to run)"}},
    {Says::failed, "go test", Pattern{R"(^FAIL\t|^ *--- FAIL: )"}},
    {Says::ran, "go test", Pattern{R"(^ *--- PASS: |^Benchmark\S+\s+\d+\s)"}},
    {Says::go_package_passed, "go test", Pattern{R"(^ok +\t)"}},
    {Says::go_test_skipped, "go test", Pattern{R"(^--- SKIP: )"}},

    {Says::started, "cargo test", Pattern{R"(^running \d+ tests?$)"}},
    {Says::failed, "cargo test", Pattern{R"(test result: FAILED\. \d+ passed)"}},
    {Says::nothing_ran, "cargo test", Pattern{R"(test result: ok\. 0 passed; 0 failed; \d+ ignored; 0 measured)"}},
    {Says::ran, "cargo test", Pattern{R"(test result: ok\. \d+ passed)"}},

    {Says::failed, "jtreg", Pattern{R"(^Test results: .*\b(?:failed|error): \d)"}},
    {Says::ran, "jtreg", Pattern{R"(^Test results: passed: \d)"}},
    {Says::jtreg_selected_nothing,
     "jtreg",
     Pattern{R"(^Test results: (?:no tests selected|skipped: \d|did not ))"},
     {0, 1}},
    {Says::not_started,
     "jtreg",
     Pattern{
         R"(^Error: (?:Invalid option|Bad (?:value|param|option)|No value|Unexpected value|Cannot (?:find|determine))"
         R"(|Not a test or directory|failed to get JDK properties|JDK not found|No JDK specified|No tests? (?:suite|spec)))"},
     {4, 5}},
    {Says::not_started,
     "the JVM",
     Pattern{
         R"(^(?:Unrecognized (?:VM )?option|Improperly specified VM option|JVMJ9VM007E ))"
         R"(|^Error: Could not (?:create the Java Virtual Machine|find or load main class)|^Error: Unable to access jarfile)"},
     {1, 1}},

    {Says::target_started, "TKG", Pattern{R"(^Running test \S+ \.\.\.$)"}},
    {Says::target_failed, "TKG", Pattern{R"(^\S+_\d+_FAILED$)"}, {2, 2}},
    {Says::ran, "TKG", Pattern{R"(^\S+_\d+_PASSED$)"}},
    {Says::nothing_ran, "TKG", Pattern{R"(^TOTAL: \d+ +EXECUTED: 0 )"}},
    {Says::nothing_ran, "TKG", Pattern{R"(^Error: cannot find the following tests: )"}, {2, 2}},

    {Says::make_failed, "make", Pattern{R"(^g?make(?:\[\d+\])?: \*\*\* .* Error \d+$)"}},
};

std::string any_rule() {
  Strings sources;
  for (const Rule& rule : rules) sources.emplace_back(rule.line.source());
  return join(sources, "|");
}

void note(std::map<int, std::string>& reasons, const Rule& rule, const std::string& words) {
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
  const std::string ran_no_test = " ran no test";
  switch (rule->says) {
    case Says::started: unfinished_ = rule->runner; break;
    case Says::ran: ran_ = true; break;
    case Says::failed: failed_ = true; break;
    case Says::nothing_ran: note(nothing_ran_, *rule, ran_no_test); break;
    case Says::not_started: note(not_started_, *rule, " could not start: " + shortened(printable(line), 200)); break;
    case Says::go_package_passed: go_package_passed_ = true; break;
    case Says::go_test_skipped:
      go_test_skipped_ = true;
      note(nothing_ran_, *rule, ran_no_test);
      break;
    case Says::jtreg_selected_nothing:
      target_selected_nothing_ = true;
      note(nothing_ran_, *rule, ran_no_test);
      break;
    case Says::target_started: target_selected_nothing_ = false; break;
    case Says::target_failed:
      // TKG calls a target failed when the jtreg inside it selected no test.
      failed_ = failed_ || !target_selected_nothing_;
      if (target_selected_nothing_) note(nothing_ran_, *rule, ran_no_test + ": jtreg selected none");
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
