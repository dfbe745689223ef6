#include "agent/verdict/signature.hpp"

#include <algorithm>
#include <cctype>
#include <csignal>
#include <map>

#include "agent/verdict/case_counts.hpp"
#include "agent/verdict/causes.hpp"
#include "agent/verdict/hang_site.hpp"
#include "schema/base/bytes.hpp"
#include "schema/reports/log_lines.hpp"

namespace grinder {
namespace {

constexpr size_t max_title_bytes = 240;

using CauseFinder = MaybeCause (*)(std::string_view);

MaybeCause first_cause(std::string_view text, std::initializer_list<CauseFinder> rules) {
  if (text.empty()) return std::nullopt;
  for (const CauseFinder rule : rules) {
    if (auto cause = rule(text)) return cause;
  }
  return std::nullopt;
}

// What ends a process comes first: a harness around it only reports the consequence.
MaybeCause known_cause(std::string_view text) {
  return first_cause(text, {jvm_crash, tool_finding, abort_message, python_fatal_error, go_panic, rust_panic,
                            framework_failure, last_exception});
}

// The test that was announced last and has no verdict.
std::string running_test(std::string_view log) {
  static const Pattern event{R"((?:\[ RUN      \]|^=== RUN  ) (\S+)|^(\S+\.py::\S+) (?:$|Fatal)|^test (\S+) \.\.\. $)"
                             R"(|\[       OK \]|\[  FAILED  \]|\[  SKIPPED \]|^ *--- (?:PASS|FAIL|SKIP): )"};
  const Match last = event.last_in(log);
  return last.text(1) + last.text(2) + last.text(3);
}

Cause hang_cause(const Evidence& evidence, std::string_view log) {
  const HangSite hang = hang_site(evidence.stacks);
  return {.kind = "hang", .site = hang.site, .test = hang.names_function ? "" : running_test(log)};
}

// Earlier complaints in the log did not send the signal, so only last words count.
Cause crash_cause(const Evidence& evidence, std::string_view log) {
  MaybeCause cause = first_cause(log, {tool_finding, python_fatal_error});
  if (!cause && evidence.signal == SIGABRT) cause = first_cause(log, {abort_message, go_panic, rust_panic});
  if (!cause) cause = Cause{.kind = signal_name(*evidence.signal)};
  if (!cause->site.empty()) return *cause;
  cause->site = crash_site(evidence.stacks);
  if (cause->site.empty()) cause->test = running_test(log);
  return *cause;
}

// TKG and jtreg surround a test's output with pages of their own. This narrows `log` and names the test.
std::string narrow_to_failed_test(std::string_view& log) {
  static const Pattern target_failed{R"(^ *(\S+_\d+)_FAILED(?:\(ITER_\d+\))?$)"};
  static const Pattern target_start{R"(^ *TESTING:$)"};
  static const Pattern jtreg_result{R"(^TEST RESULT: (?:Failed|Error).*)"};
  static const Pattern jtreg_test{R"(^TEST: (\S+))"};
  static const Pattern brief_jtreg_result{R"(^(?:FAILED|Error): +(\S+\.(?:java|sh)\S*)$)"};
  std::string test;
  if (const Match target = target_failed.first_in(log)) {
    const Match start = target_start.last_in(target.before);
    log = start ? start.after : target.before;
    test = target[1];
  }
  if (const Match result = jtreg_result.first_in(log)) {
    const Match start = jtreg_test.last_in(result.before);
    log = log.substr(start.before.size(), result.before.size() + result[0].size() - start.before.size());
    if (start) test = start[1];
  } else if (const Match brief = brief_jtreg_result.first_in(log)) {
    test = brief[1];
  }
  return test;
}

Cause case_cause(const std::string& name, std::string_view raw_detail, std::string_view log) {
  const std::string whole_detail = plain_text(raw_detail);
  std::string_view detail = whole_detail;
  narrow_to_failed_test(detail);
  MaybeCause cause = known_cause(detail);
  // An exception's stack shows the way from the test. A framework's "failure" has only one line.
  if (cause && cause->kind != "failure" && !cause->message_counts) return *cause;
  if (!cause) cause = known_cause(log);
  if (!cause) cause = error_line(detail);
  if (!cause) cause = Cause();
  if (cause->kind.empty()) cause->kind = "failure";
  cause->test = name;
  return *cause;
}

MaybeCause failed_case_cause(const Evidence& evidence, std::string_view log) {
  for (const ReportFile& file : evidence.reports) {
    for (const TestCase& test : file.report.cases) {
      if (counted_result(test) != CaseResult::failed) continue;
      // A position is all that tells nameless tests apart, so it must not look like a value.
      std::string name = qualified_name(file.report, test);
      if (test.name.empty()) std::replace(name.begin(), name.end(), ' ', '_');
      return case_cause(name, test.detail, log);
    }
  }
  return std::nullopt;
}

MaybeCause flawed_report_cause(const Evidence& evidence) {
  for (const ReportFile& file : evidence.reports) {
    if (file.report.flaw != Flaw::failing) continue;
    if (auto cause = known_cause(plain_text(file.report.detail))) return cause;
    return Cause{.kind = "bad report", .message = file.report.problem};
  }
  return std::nullopt;
}

Cause unexplained_cause(const Evidence& evidence, std::string_view log, const std::string& harness_test) {
  static const Pattern ctest_failure{R"(Test +#\d+: (\S+) \.*\*\*\*(Failed|Timeout|Exception: \w+))"};
  if (const Match test = ctest_failure.first_in(log)) return {.kind = "ctest: " + test.text(2), .test = test.text(1)};
  const int status = evidence.exit_code.value_or(0);
  // A shell reports a child's fatal signal as 128 plus its number.
  const bool from_signal = status > 128 && status <= 128 + SIGSYS;
  Cause cause = from_signal || status == 0 ? Cause() : error_line(log).value_or(Cause());
  cause.kind = status == 0 ? "early exit 0" : "exit " + std::to_string(status);
  if (from_signal) cause.kind += " (" + signal_name(status - 128) + ")";
  // A script or make has only passed on that its child crashed.
  if (std::string site = crash_site(evidence.stacks); !site.empty())
    return {.kind = from_signal ? signal_name(status - 128) : "crash", .site = site};
  cause.test = harness_test.empty() ? running_test(log) : harness_test;
  return cause;
}

Cause failure_cause(const Evidence& evidence, std::string_view log) {
  const std::string harness_test = narrow_to_failed_test(log);
  if (auto cause = failed_case_cause(evidence, log)) return *cause;
  const auto& forbidden = evidence.output.forbidden;
  // In a run that would otherwise pass, whatever else the log shows was survived.
  if (!forbidden || evidence.exit_code != 0) {
    if (auto cause = known_cause(log)) return *cause;
  }
  if (forbidden) return {.kind = "output matches " + forbidden->pattern, .message = forbidden->line};
  if (auto cause = flawed_report_cause(evidence)) return *cause;
  return unexplained_cause(evidence, log, harness_test);
}

// The console and the crash file each may lack the method that the other names.
MaybeCause jvm_crash_cause(const Evidence& evidence, std::string_view log) {
  MaybeCause cause = first_cause(log, {jvm_crash});
  for (const std::string& file : evidence.crash_files) {
    if (cause && !cause->site.empty()) break;
    if (auto in_file = jvm_crash(plain_text(file))) cause = in_file;
  }
  return cause;
}

Cause cause_of(const Evidence& evidence, Outcome outcome) {
  const std::string log = plain_text(evidence.log);
  if (outcome == Outcome::timeout) return hang_cause(evidence, log);
  if (auto cause = jvm_crash_cause(evidence, log)) return *cause;
  if (auto cause = first_cause(evidence.output.tool_finding, {tool_finding, any_valgrind_finding})) return *cause;
  return outcome == Outcome::crash ? crash_cause(evidence, log) : failure_cause(evidence, log);
}

// Replaces whole words only, since an agent's name may be as short as "ci".
std::string without_run_specifics(std::string text, Strings specifics) {
  std::sort(specifics.begin(), specifics.end(), [](const auto& a, const auto& b) { return a.size() > b.size(); });
  const auto joins_word = [&text](size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  for (const std::string& specific : specifics) {
    if (specific.size() < 2) continue;
    const std::string_view stand_in = specific.starts_with('/') ? "/dir" : "<agent>";
    for (size_t at = text.find(specific); at != std::string::npos; at = text.find(specific, at + 1)) {
      if (joins_word(at - 1) || joins_word(at + specific.size())) continue;
      text.replace(at, specific.size(), stand_in);
      at += stand_in.size() - 1;
    }
  }
  return text;
}

// Parameters and seeds go, but test1 and test2 stay apart.
std::string stable_test_name(const std::string& name) {
  static const Pattern path{R"((^|[ \[=])/\S*/)"};
  static const Pattern value{R"(\b(?:\d[\w.]*|[0-9a-f]{8,}\b))"};
  return value.replaced(path.replaced(name, R"(\1)"), "N");
}

}  // namespace

std::string signal_name(int signal) {
  static const std::map<int, std::string> names = {
      {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"}, {SIGILL, "SIGILL"},   {SIGTRAP, "SIGTRAP"},
      {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},   {SIGKILL, "SIGKILL"}, {SIGUSR1, "SIGUSR1"},
      {SIGSEGV, "SIGSEGV"}, {SIGUSR2, "SIGUSR2"}, {SIGPIPE, "SIGPIPE"}, {SIGALRM, "SIGALRM"}, {SIGTERM, "SIGTERM"},
      {SIGXCPU, "SIGXCPU"}, {SIGXFSZ, "SIGXFSZ"}, {SIGSYS, "SIGSYS"}};
  const auto found = names.find(signal);
  return found == names.end() ? "signal " + std::to_string(signal) : found->second;
}

bool shows_known_failure(const Evidence& evidence) {
  const std::string log = plain_text(evidence.log);
  return !evidence.crash_files.empty() || known_cause(log).has_value();
}

void sign(const Evidence& evidence, Judgement& judgement) {
  static const Pattern plural{R"((\bN \w+)s\b)"};
  const Cause cause = cause_of(evidence, judgement.outcome);
  const std::string message = masked(without_run_specifics(cause.message.substr(0, 2000), evidence.run_specific));
  const std::string test = stable_test_name(without_run_specifics(cause.test.substr(0, 2000), evidence.run_specific));

  std::string identity = test.empty() ? cause.kind : test + ": " + cause.kind;
  if (!cause.site.empty()) identity += " " + cause.site;
  const bool message_has_words = message.find_first_not_of("N -,.:[]()") != std::string::npos;
  const std::string title = message_has_words ? identity + ": " + message : identity;
  if (cause.site.empty() || cause.message_counts) identity += "\n" + plural.replaced(message, R"(\1)");

  judgement.signature = sha256_hex(std::string(name_of(judgement.outcome)) + "\n" + identity).substr(0, 16);
  judgement.title = shortened(printable(title), max_title_bytes);
}

}  // namespace grinder
