#include "agent/verdict/judge.hpp"

#include <sstream>

#include "agent/verdict/case_counts.hpp"
#include "agent/verdict/case_verdict.hpp"
#include "agent/verdict/diagnosis.hpp"
#include "agent/verdict/signature.hpp"

namespace grinder {
namespace {

struct Decision {
  Outcome outcome = Outcome::pass;
  std::string reason;
};

using MaybeDecision = std::optional<Decision>;

std::string flaw_in_words(const ReportFile& file) {
  return file.name + " " + file.report.problem;
}

MaybeDecision killed(const Evidence& evidence) {
  if (evidence.limit != Limit::none) {
    std::ostringstream reason;
    reason << (evidence.limit == Limit::time ? "still running after " : "silent for ") << evidence.limit_seconds
           << " s";
    return Decision{Outcome::timeout, reason.str()};
  }
  if (evidence.signal) return Decision{Outcome::crash, "killed by " + signal_name(*evidence.signal)};
  return std::nullopt;
}

MaybeDecision not_executed(const Evidence& evidence) {
  if (!evidence.exit_code) return Decision{Outcome::error, "no exit status"};
  if (evidence.exit_code == 126) return Decision{Outcome::error, "exit 126: a program could not be executed"};
  if (evidence.exit_code == 127) return Decision{Outcome::error, "exit 127: a program or library was not found"};
  return std::nullopt;
}

// Failures that hold whatever the exit status is.
MaybeDecision shown_to_fail(const Evidence& evidence, const TestCounts& tests) {
  if (tests.failed > 0) return Decision{Outcome::fail, count_of(tests.failed, "test") + " failed"};
  if (!evidence.output.tool_finding.empty()) return Decision{Outcome::fail, "a sanitizer or Valgrind found an error"};
  if (const auto& forbidden = evidence.output.forbidden) {
    return Decision{Outcome::fail, "output matches --fail-on " + forbidden->pattern};
  }
  for (const ReportFile& file : evidence.reports) {
    if (file.report.flaw == Flaw::failing) return Decision{Outcome::fail, flaw_in_words(file)};
  }
  return std::nullopt;
}

bool tests_ran(const Evidence& evidence, const TestCounts& tests) {
  return tests.passed > 0 || evidence.output.runners.anything_ran();
}

// A runner's words excuse only the status that it uses for them.
Decision after_failing_status(const Evidence& evidence, const TestCounts& tests) {
  const int status = *evidence.exit_code;
  const RunnerNotes& runners = evidence.output.runners;
  Decision failure{Outcome::fail, "exit " + std::to_string(status)};
  if (runners.tests_failed()) return failure;

  Decision excuse{Outcome::error, runners.why_not_started(status)};
  if (excuse.reason.empty() && !tests_ran(evidence, tests) && runners.unfinished().empty()) {
    excuse = {Outcome::empty, runners.why_nothing_ran(status)};
  }
  if (excuse.reason.empty()) return failure;
  // Any program may exit with 1 or 2, so these could come from another part of the command.
  return status <= 2 && shows_known_failure(evidence) ? failure : excuse;
}

MaybeDecision unreadable_report(const Evidence& evidence) {
  if (!evidence.report_problems.empty()) return Decision{Outcome::error, evidence.report_problems.front()};
  for (const ReportFile& file : evidence.reports) {
    if (file.report.flaw != Flaw::none && must_be_report(file)) return Decision{Outcome::error, flaw_in_words(file)};
  }
  return std::nullopt;
}

// The case or the runner that passed only on a retry, or "".
std::string what_was_retried(const Evidence& evidence) {
  for (const ReportFile& file : evidence.reports) {
    for (const TestCase& test : file.report.cases) {
      if (test.result == CaseResult::retried) return qualified_name(file.report, test);
    }
  }
  const std::string_view runner = evidence.output.runners.retrier();
  return runner.empty() ? "" : "a test under " + std::string(runner);
}

// Failures that an exit status of 0 hides.
MaybeDecision hidden_failure(const Evidence& evidence, bool ran) {
  const RunnerNotes& runners = evidence.output.runners;
  if (const std::string retried = what_was_retried(evidence); !retried.empty()) {
    // The first try may have crashed or stopped in the middle.
    if (evidence.allows_retries) return std::nullopt;
    return Decision{Outcome::fail, retried + " passed only on a retry; --allow-retries counts that as a pass"};
  }
  if (runners.ignored_failure()) return Decision{Outcome::fail, "exit 0, but the build ignored failed tests"};
  if (!runners.unfinished().empty())
    return Decision{Outcome::fail, "exit 0 before " + std::string(runners.unfinished()) + " had finished"};
  // Some tests crash a JVM on purpose, and then their runner says that they passed.
  const bool is_excused = evidence.reports.empty() ? ran && !runners.crashed() : ran;
  if (!is_excused && (runners.crashed() || has_jvm_crash_file(evidence)))
    return Decision{Outcome::fail, "exit 0, but a JVM crashed"};
  return std::nullopt;
}

Decision after_clean_status(const Evidence& evidence, const std::optional<TestCounts>& tests) {
  const RunnerNotes& runners = evidence.output.runners;
  const bool ran = tests_ran(evidence, tests.value_or(TestCounts()));
  if (auto decision = hidden_failure(evidence, ran)) return *decision;
  if (evidence.only_lists_tests && !ran) return {Outcome::empty, "it only lists the tests"};
  // The one test that matters may be among those that were not run again, and its report is an old one too.
  if (!runners.why_cached().empty()) return {Outcome::empty, runners.why_cached()};
  // A runner with nothing to do may write no report, so its word comes before a missing one.
  if (std::string reason = runners.why_nothing_ran(0); !ran && !reason.empty()) return {Outcome::empty, reason};
  if (auto decision = unreadable_report(evidence)) return *decision;
  if (tests && tests->passed == 0 && !runners.cases_ran()) {
    return {Outcome::empty, tests->skipped > 0 ? "every test was skipped" : "the report has no test"};
  }
  if (evidence.output.missing) return {Outcome::empty, "no output matches --require " + *evidence.output.missing};
  return {};
}

Decision decide(const Evidence& evidence, const std::optional<TestCounts>& counted) {
  const TestCounts tests = counted.value_or(TestCounts());
  if (auto decision = killed(evidence)) return *decision;
  if (auto decision = not_executed(evidence)) return *decision;
  if (auto decision = shown_to_fail(evidence, tests)) return *decision;
  return evidence.exit_code == 0 ? after_clean_status(evidence, counted) : after_failing_status(evidence, tests);
}

}  // namespace

Judgement judge(const Evidence& evidence) {
  Judgement judgement;
  count_cases(evidence.reports, judgement);
  const Decision decision = decide(evidence, judgement.tests);
  judgement.outcome = decision.outcome;
  judgement.reason = shortened(printable(decision.reason), max_reason_bytes);
  if (is_failure(decision.outcome)) sign(evidence, judgement);
  if (const std::string cached = evidence.output.runners.why_cached(); !cached.empty())
    judgement.warnings.push_back(cached);
  const bool judges_case = !evidence.question.name.empty();
  // Tests of test runners print failures and still pass.
  if (decision.outcome == Outcome::pass && !judges_case && evidence.output.runners.tests_failed() &&
      what_was_retried(evidence).empty()) {
    judgement.warnings.emplace_back(
        "A run counts as a pass because it exited with 0, though its output mentions failed tests. "
        "If the command hides the runner's exit status, add --report or --fail-on.");
  }
  const std::vector<RunCase> cases = cases_of(evidence);
  list_cases(evidence, cases, judgement);
  if (judges_case) judge_by_case(evidence, cases, judgement);
  check_shuffled(evidence, judgement);
  return judgement;
}

std::optional<Judgement> how_it_was_killed(const Evidence& evidence) {
  const MaybeDecision decision = killed(evidence);
  return decision ? std::optional(Judgement{decision->outcome, decision->reason}) : std::nullopt;
}

}  // namespace grinder
