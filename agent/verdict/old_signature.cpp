#include "agent/verdict/old_signature.hpp"

#include <algorithm>
#include <csignal>

#include "agent/causes/hang_site.hpp"
#include "agent/verdict/case_counts.hpp"
#include "agent/verdict/signature.hpp"
#include "schema/reports/log_lines.hpp"

namespace grinder::first_release {
namespace {

MaybeCause openj9_crash(std::string_view text) {
  static const Pattern event{R"re(^1TISIGINFO +Dump Event "(gpf|abort|traceassert)"|^Type=(.*) vmState=0x)re"};
  static const Pattern method{R"(^(?:Compiled_method|Method_being_compiled)=([^(\n]+)|^Symbol=(\S+))"
                              R"(|^1XHEXCPMODULE +(?:Compiling method|Symbol): ([^(\n]+))"};
  static const Pattern current_frame{R"(^1XMCURTHDINFO(?:.*\n){1,20}?4XESTACKTRACE +at ([^(\n]+))"};
  const Match crash = event.first_in(text);
  if (!crash) return std::nullopt;
  const Match where = method.first_in(text);
  const std::string name = where ? where.text(1) + where.text(2) + where.text(3) : current_frame.first_in(text).text(1);
  return Cause{"JVM crash: " + crash.text(1) + crash.text(2), name.empty() ? "" : "in " + name};
}

MaybeCause googletest_failure(std::string_view text) {
  // In its XML report the place stands alone on a line.
  static const Pattern failure{R"((\S+):(\d+): Failure\n(.*)\n?(.*)|\A(\S+\.(?:cc|cpp|cxx|h|hpp)):\d+\n)"
                               R"(|unknown file(?:: Failure)?\n)"};
  static const Pattern test_start{R"(\[ RUN      \] (\S+))"};
  static const Pattern place{R"((\S+):(\d+))"};
  const Match match = failure.first_in(text);
  if (!match) return std::nullopt;
  std::string_view lines = match.onwards();
  const Match where = place.first_in(take_line(lines));
  Cause cause{.kind = "failure", .test = test_start.last_in(match.before).text(1)};
  if (where) cause.site = "at " + place_of(where[1], where[2]);
  cause.message = take_line(lines);
  if (cause.message == "Failed") cause.message = take_line(lines);
  if (cause.message == "Expected equality of these values:") {
    cause.message = "expected " + std::string(trimmed(take_line(lines)));
    std::string_view other = trimmed(take_line(lines));
    if (other.starts_with("Which is:")) other = trimmed(take_line(lines));
    cause.message += " == " + std::string(other);
  }
  return cause;
}

MaybeCause pytest_failure(std::string_view text) {
  static const Pattern first_section{R"(^=+ (?:FAILURES|ERRORS) =+\n(?:_+ .* _+\n)?)"};
  static const Pattern section_end{R"(^(?:_{3,} .* _{3,}|={3,} .* ={3,}|-{3,} Captured .*)$)"};
  static const Pattern explanation{R"(^E   +(?:([\w.]+(?:Error|Exception|Exit|Warning)|Failed)(?:: |$))?(.*))"};
  static const Pattern place{R"(^(\S+\.py):(\d+):(?: in (\S+)| (\w+))? *$)"};
  static const Pattern definition{R"(^[ >]*(?:async )?def (\w+)\()"};
  if (const Match start = first_section.first_in(text)) text = start.after;
  if (const Match end = section_end.first_in(text)) text = end.before;
  const Match error = explanation.first_in(text);
  Stack stack;
  std::string type = error[1].empty() ? "AssertionError" : unqualified(error[1]);
  for (Match frame = place.first_in(text); error && frame; frame = place.first_in(frame.after)) {
    const std::string function = frame[3].empty() ? definition.first_in(frame.before).text(1) : frame.text(3);
    stack.push_back({function, place_of(frame[1], frame[2]), is_python_library(frame[1])});
    if (frame[4].empty()) continue;
    type = frame[4];
    break;
  }
  if (stack.empty()) return std::nullopt;
  std::reverse(stack.begin(), stack.end());
  return exception_at(type, stack, error[2]);
}

MaybeCause unittest_failure(std::string_view text) {
  static const Pattern heading{R"(^={70}\n(?:FAIL|ERROR): )"};
  return first_python_exception(heading.first_in(text).after);
}

MaybeCause go_test_failure(std::string_view text) {
  static const Pattern failed{R"(^--- FAIL: (\S+) .*\n(?: +--- FAIL: .*\n)*((?: +.*\n)*))"};
  static const Pattern logged{R"(^ +(\S+\.go):(\d+): (.*))"};
  const Match test = failed.first_in(text);
  if (!test) return std::nullopt;
  // With -v the lines come before the verdict. t.Log and t.Error look alike, and the error tends to be last.
  std::string_view lines = test[2];
  const size_t start = test.before.rfind("=== RUN   " + test.text(1) + "\n");
  if (start != std::string_view::npos) lines = test.before.substr(start);
  const Match line = logged.last_in(lines);
  return Cause{"failure", line ? "at " + place_of(line[1], line[2]) : "", line.text(3), test.text(1)};
}

MaybeCause jvm_test_failure(std::string_view text) {
  static const Pattern timed_out{R"(^Timeout information:$)"};
  static const Pattern heading{
      R"(^(?:\d+\) \S+\(\S+\)|.*<<< (?:FAILURE|ERROR)!|test \S+: failure|ACTION: \w+ -- Failed.*)$)"
      R"(|^Exception in thread "main" )"};
  if (const Match timeout = timed_out.first_in(text)) {
    const std::string_view dump = timeout.after.substr(0, timeout.after.find("--- Timeout information end"));
    return Cause{"jtreg timeout", hang_site(dump).site};
  }
  const Match start = heading.first_in(text);
  return start ? first_java_exception(start.onwards()) : std::nullopt;
}

// Node's test runner and Test::More, which both speak TAP.
MaybeCause tap_failure(std::string_view text) {
  static const Pattern node_error{R"(^ +error: (?:\|-\n +)?(.*)\n(?:.*\n){0,60}? +stack: \|-$)"};
  static const Pattern perl_error{R"(#   Failed test(?: '(.*)'\n *#  )? at (\S+) line (\d+)\.)"};
  const bool has_stack = text.find("stack: |-") != std::string_view::npos;
  if (const Match error = has_stack ? node_error.first_in(text) : Match()) {
    return exception_at("failure", leading_stack(error.after, node_frame, 1, 0), error[1]);
  }
  if (const Match error = perl_error.first_in(text)) {
    return Cause{"failure", "at " + place_of(error[2], error[3]), error.text(1)};
  }
  return std::nullopt;
}

// Totals and verdicts, which read the same whatever went wrong.
bool is_boilerplate(std::string_view line) {
  static const Pattern framing{R"(^g?make(?:\[\d+\])?: |^(?:JavaTest Message|Test results|Picked up \w+): |^TOTAL: \d)"
                               R"(|^Errors while running CTest|^Error: Some tests failed|^==\d+== |^\s+at |^\+* )"
                               R"((?:rm|exit|cleanup)\b|^(?:Report|Results) written to |^\s*# (?:tests|pass|fail) \d)"
                               R"(|^Node\.js v\d|^\(Use `node --trace|^ +triggerUncaughtException\()"};
  static const Pattern generic_word{
      R"((?i)\A(?:n|s|the|some|tests?|cases?|runs?|fail(?:ed|ures?|ing)?|errors?|pass(?:ed)?|skipped|out|of|in|with)"
      R"(|exit(?:ed|ing)?|code|status|results?|total|following|done|seed|duration|ms|output)\z)"};
  static const Pattern word{R"([A-Za-z\x80-\xff]+)"};
  if (framing.found_in(line)) return true;
  const std::string words = masked(line);
  for (Match next = word.first_in(words); next; next = word.first_in(next.after)) {
    if (!generic_word.found_in(next[0])) return false;
  }
  return true;
}

// 0 for a line that explains nothing; the higher, the more it looks like the reason for a failure.
int weight_of(std::string_view line) {
  static const Pattern harmless{
      R"(\b(?:INFO|DEBUG|TRACE|WARN(?:ING)?)\b|(?i:\bwarning:|\bretry(?:ing)?\b$|will retry)"
      R"(|retrying|\bignor(?:ed|ing)\b|\bclean(?:ing|ed)? ?up\b$|\b(?:0|no) (?:errors|failures)\b))"};
  static const Pattern fatal{R"(\b(?:FATAL|PANIC|CRITICAL)\b|\b[Ff]atal(?: error)?:|^TEST RESULT: (?:Failed|Error))"};
  static const Pattern error{
      R"((?i)error|\bfail|exception|assert|\babort|\bexpected\b|mismatch|timed? ?out|\bcannot\b)"
      R"(|\bcould not\b|\bcan't\b|\bunable\b|\bno such\b|not found|denied|refused|\bnot ok\b)"
      R"(|\binvalid\b|\bwrong\b|\bcorrupt|unbound variable|segmentation fault|\bkilled\b|already)"
      R"(|\bdiffer|\bmissing\b|\blost\b|\bbad\b|\bbroken\b|\binstead of\b|\bbut (?:got|was)\b| != |deadlock)"};
  if (trimmed(line).empty() || (harmless.found_in(line) && !fatal.found_in(line)) || is_boilerplate(line)) return 0;
  if (fatal.found_in(line)) return 3;
  return error.found_in(line) ? 2 : 1;
}

MaybeCause telling_line(std::string_view text) {
  static const Pattern place{R"(([\w-]+\.(?:c|cc|cpp|cxx|h|hpp|java|py|go|rs|js|ts|sh|bash|bats|pl|pm|t|rb)))"
                             R"((?::|:? line |\()(\d+))"};
  static const Pattern log_prefix{R"(^(?:\[?(?:[A-Z][a-z][a-z] +\d|\d\d\d\d[-/]|\d\d:|\d+\.\d)[-\d:.,/TZ+ ]*\]? +))"
                                  R"((?:\S*\[\d+\]:? +)?|^[\d:)\]]*: )"};
  constexpr size_t lines_considered = 200;
  std::string_view best;
  int best_weight = 0;
  for (size_t i = 0; i < lines_considered && !text.empty(); ++i) {
    const size_t start = text.rfind('\n') + 1;
    const std::string_view line = text.substr(start, 1000);
    text = text.substr(0, start == 0 ? 0 : start - 1);
    if (const int weight = weight_of(line); weight > best_weight) {
      best = line;
      best_weight = weight;
    }
  }
  if (best_weight == 0) return std::nullopt;
  const Match where = place.first_in(best);
  const bool starts_with_place = where && trimmed(where.before).find(' ') == std::string_view::npos;
  const std::string_view words = starts_with_place ? where.after : best;
  return Cause{.site = where ? "at " + place_of(where[1], where[2]) : "",
               .message = log_prefix.replaced(std::string(words), ""),
               .message_counts = true};
}

// What ends a process comes first: a harness around it only reports the consequence.
MaybeCause known_cause(std::string_view text) {
  return first_cause(text, {hotspot_crash, openj9_crash, tool_finding, abort_message, python_fatal_error, go_panic,
                            rust_panic, googletest_failure, pytest_failure, unittest_failure, go_test_failure,
                            jvm_test_failure, tap_failure, last_outer_exception});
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
  if (!cause) cause = telling_line(detail);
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
  Cause cause = from_signal || status == 0 ? Cause() : telling_line(log).value_or(Cause());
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
  MaybeCause cause = first_cause(log, {hotspot_crash, openj9_crash});
  for (const std::string& file : evidence.crash_files) {
    if (cause && !cause->site.empty()) break;
    if (auto in_file = first_cause(plain_text(file), {hotspot_crash, openj9_crash})) cause = in_file;
  }
  return cause;
}

}  // namespace

Cause cause_of(const Evidence& evidence, Outcome outcome) {
  const std::string log = plain_text(evidence.log);
  if (outcome == Outcome::timeout) return hang_cause(evidence, log);
  if (auto cause = jvm_crash_cause(evidence, log)) return *cause;
  if (auto cause = first_cause(evidence.output.tool_finding, {tool_finding, any_valgrind_finding})) return *cause;
  return outcome == Outcome::crash ? crash_cause(evidence, log) : failure_cause(evidence, log);
}

}  // namespace grinder::first_release
