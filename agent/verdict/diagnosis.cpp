#include "agent/verdict/diagnosis.hpp"

#include <algorithm>
#include <csignal>

#include "agent/causes/hang_site.hpp"
#include "agent/test_runners/reading.hpp"
#include "agent/verdict/case_counts.hpp"
#include "agent/verdict/signature.hpp"
#include "schema/reports/log_lines.hpp"

namespace grinder {
namespace {

// What ends a process comes first: a framework around it only reports the consequence.
MaybeCause known_cause(std::string_view text, const Runners& runners) {
  if (auto cause = first_cause(text, {jvm_crash, tool_finding, abort_message, python_fatal_error, go_panic}))
    return cause;
  if (auto cause = framework_failure(text, runners)) return cause;
  return first_cause(text, {rust_panic, last_exception});
}

struct ReportedFailure {
  std::string name;
  std::string_view detail;
};

// A case that passed on a retry serves only if none failed for good.
std::optional<ReportedFailure> first_reported_failure(const Evidence& evidence) {
  for (const CaseResult wanted : {CaseResult::failed, CaseResult::retried}) {
    if (wanted == CaseResult::retried && (evidence.allows_retries || evidence.exit_code != 0)) break;
    for (const ReportFile& file : evidence.reports) {
      for (const TestCase& test : file.report.cases) {
        if (counted_result(test) != wanted) continue;
        // A position is all that tells nameless tests apart, so it must not look like a value.
        std::string name = qualified_name(file.report, test);
        if (test.name.empty()) std::replace(name.begin(), name.end(), ' ', '_');
        return ReportedFailure{name, test.detail};
      }
    }
  }
  return std::nullopt;
}

class Diagnosis {
 public:
  explicit Diagnosis(const Evidence& evidence)
      : evidence_(evidence),
        runners_(evidence.output.runners.recognised()),
        log_(readable_output(evidence.log)),
        program_(failed_program(log_, runners_)) {}

  Cause of(Outcome outcome) const {
    if (outcome == Outcome::timeout) return hang();
    if (auto cause = crash_of_jvm()) return *cause;
    if (auto cause = first_cause(readable_output(evidence_.output.tool_finding), {tool_finding, any_valgrind_finding}))
      return *cause;
    return outcome == Outcome::crash ? crash() : failure();
  }

  Cause of_case(const ReportedFailure& reported) const { return failed_case(reported); }

  MaybeCause known() const { return known_cause(output(), runners_); }

 private:
  // That of the program which a launcher says has failed, if the launcher shows it.
  std::string_view output() const { return program_.output.empty() ? log_ : program_.output; }

  Cause hang() const {
    const HangSite native = hang_site(evidence_.stacks);
    const RuntimeHang runtime = runtime_hang(readable_output(evidence_.runtime_stacks), evidence_.was_spinning);
    const bool is_enough = native.names_function && !names_runtime(native.site);
    const bool child_says_more = runtime.awaits_child && is_enough;
    if (!runtime.site.empty() && !child_says_more) return {.kind = "hang", .site = runtime.site};
    return {.kind = "hang", .site = native.site, .test = is_enough ? "" : running_case(log_, runners_)};
  }

  // A debugger sees these in any program of their language.
  static bool names_runtime(std::string_view site) {
    static const Pattern runtime{R"(\bSyscall6\b|_PyEval_|\bruntime[./])"};
    return runtime.found_in(site);
  }

  // The console and the crash file each may lack the place that the other names.
  MaybeCause crash_of_jvm() const {
    MaybeCause cause = first_cause(output(), {jvm_crash});
    // The file may be from a test that passed.
    if (!cause && !program_.output.empty() && known()) return std::nullopt;
    for (const std::string& file : evidence_.crash_files) {
      if (cause && !cause->site.empty()) break;
      if (auto in_file = jvm_crash(plain_text(file))) cause = in_file;
    }
    return cause;
  }

  // Earlier complaints in the log did not send the signal, so only last words count.
  Cause crash() const {
    MaybeCause cause = first_cause(log_, {tool_finding, python_fatal_error});
    if (!cause && evidence_.signal == SIGABRT) cause = first_cause(log_, {abort_message, go_panic, rust_panic});
    if (cause && !cause->site.empty()) return *cause;
    return placed(cause ? *cause : killed_by(*evidence_.signal, signal_name(*evidence_.signal)));
  }

  Cause killed_by(int signal, const std::string& kind) const {
    Cause cause = signal == SIGABRT ? fatal_line(output()).value_or(Cause()) : Cause();
    cause.kind = kind;
    return cause;
  }

  // A core gives the site of a crash whose last words do not.
  Cause placed(Cause cause) const {
    if (!cause.site.empty()) return cause;
    cause.site = crash_site(evidence_.stacks);
    if (!cause.site.empty()) cause.message_counts = false;
    if (cause.site.empty()) cause.test = program_.name.empty() ? running_case(log_, runners_) : program_.name;
    return cause;
  }

  Cause failure() const {
    if (const auto reported = first_reported_failure(evidence_)) return failed_case(*reported);
    const auto& forbidden = evidence_.output.forbidden;
    // In a run that would otherwise pass, whatever else the log shows was survived.
    if (!forbidden || evidence_.exit_code != 0) {
      if (auto cause = known()) return *cause;
    }
    if (forbidden) return {.kind = "output matches " + forbidden->pattern, .message = forbidden->line};
    for (const ReportFile& file : evidence_.reports) {
      if (file.report.flaw != Flaw::failing) continue;
      return known_cause(readable_output(file.report.detail), all_runners())
          .value_or(Cause{.kind = "bad report", .message = file.report.problem});
    }
    return first_cause(output(), {jvm_last_words}).value_or(unexplained());
  }

  Cause failed_case(const ReportedFailure& reported) const {
    const std::string whole = readable_output(reported.detail);
    const FailedCase inner = failed_program(whole, all_runners());
    const std::string& detail = inner.output.empty() ? whole : inner.output;
    MaybeCause cause = known_cause(detail, all_runners());
    if (!cause) cause = failure_in_report(detail);
    // An exception's stack shows the way from the test. A framework's "failure" has only one line.
    if (cause && cause->kind != "failure" && !cause->message_counts) return *cause;
    if (!cause) cause = known();
    if (!cause) cause = error_line(detail);
    if (!cause) cause = Cause{.full_message = opening_words(detail)};
    if (cause->kind.empty()) cause->kind = "failure";
    // In a plain text, the line that weighs most is not all of the message.
    if (cause->full_message.empty() && inner.output.empty() && cause->site.empty())
      cause->full_message = opening_words(detail);
    cause->test = reported.name;
    return *cause;
  }

  Cause unexplained() const {
    const int status = evidence_.exit_code.value_or(0);
    const std::string site = crash_site(evidence_.stacks);
    // A shell reports a child's fatal signal as 128 plus its number.
    if (status > 128 && status <= 128 + SIGSYS) {
      const std::string signal = signal_name(status - 128);
      return placed(
          killed_by(status - 128, site.empty() ? "exit " + std::to_string(status) + " (" + signal + ")" : signal));
    }
    // A script or a launcher has only passed on that its child crashed.
    if (!site.empty()) return {.kind = "crash", .site = site};
    if (!program_.name.empty()) return failure_of_program(program_);
    const RunnerNotes& notes = evidence_.output.runners;
    Cause cause = status == 0 ? Cause() : error_line(log_).value_or(Cause());
    cause.kind = status != 0                ? "exit " + std::to_string(status)
                 : !notes.retrier().empty() ? "passed only on a retry"
                 : notes.ignored_failure()  ? "failure"
                                            : "early exit 0";
    cause.test = running_case(log_, runners_);
    return cause;
  }

  const Evidence& evidence_;
  Runners runners_;
  std::string log_;
  FailedCase program_;
};

}  // namespace

Cause diagnose(const Evidence& evidence, Outcome outcome) {
  return Diagnosis(evidence).of(outcome);
}

Cause diagnose_case(const std::string& name, std::string_view detail) {
  const Evidence nothing_else;
  return Diagnosis(nothing_else).of_case({name, detail});
}

bool shows_known_failure(const Evidence& evidence) {
  // A runner that cannot start may say so with an exception, all in its own code.
  const MaybeCause cause = Diagnosis(evidence).known();
  return has_jvm_crash_file(evidence) || (cause && !cause->only_in_libraries);
}

bool has_jvm_crash_file(const Evidence& evidence) {
  return std::any_of(evidence.crash_files.begin(), evidence.crash_files.end(),
                     [](const std::string& file) { return jvm_crash(plain_text(file)).has_value(); });
}

std::string unprinted_report_failure(const Evidence& evidence) {
  const auto reported = first_reported_failure(evidence);
  if (!reported) return "";
  std::string_view rest = trimmed(reported->detail);
  const std::string_view first_line = trimmed(take_line(rest));
  if (first_line.empty() || evidence.log.find(first_line) != std::string_view::npos) return "";
  return reported->name + "\n" + std::string(trimmed(reported->detail)) + "\n";
}

}  // namespace grinder
