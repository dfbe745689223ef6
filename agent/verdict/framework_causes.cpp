#include <algorithm>

#include "agent/verdict/causes.hpp"
#include "agent/verdict/hang_site.hpp"
#include "schema/base/text.hpp"
#include "schema/reports/log_lines.hpp"

// Failures that a test framework, an exception or a plain message reports.
namespace grinder {
namespace {

const Pattern java_heading{R"(^(?:Exception in thread ".*" |Caused by: |.*Exception \[\w+\]: )?)"
                           R"(((?:[a-z][\w$]*\.)+[A-Z][\w$]*|[\w$]+(?:Exception|Error))(?:: (.*))?\n)"
                           R"((?:.*\n){0,12}?\s+at \S+\(.*\)(?: ~?\[.*)?$)"};
const Pattern python_heading{R"(Traceback \(most recent call last\):$)"};
const Pattern node_heading{R"(^\s*(?:Uncaught )?(\w*(?:Error|Exception)|\w+ \[Error\])(?: \[\w+\])?(?:: (.*))?\n)"
                           R"((?:.*\n){0,30}?\s+at .*:\d+:\d+\)?(?: \{)?$)"};

// The heading's match runs up to the first frame.
std::string_view from_start_of(const Match& match) {
  return {match[0].data(), match[0].size() + match.after.size()};
}

// A message may span lines, so a match can start at an earlier line that merely mentions an exception.
Match nearest_to_its_stack(const Pattern& heading, Match match) {
  while (match) {
    const size_t second_line = match[0].find('\n') + 1;
    if (!heading.found_in(match[0].substr(second_line))) break;
    match = heading.first_in(from_start_of(match).substr(second_line));
  }
  return match;
}

std::string unqualified(std::string_view name) {
  return std::string(name.substr(name.rfind('.') + 1));
}

bool has_own_frame(const Stack& stack) {
  return std::any_of(stack.begin(), stack.end(), [](const Frame& frame) { return !frame.library; });
}

Cause exception_at(const std::string& type, const Stack& stack, std::string_view message) {
  Cause cause{type, site_of(stack), std::string(message)};
  cause.message_counts = !has_own_frame(stack);
  if (type == "StackOverflowError" || type == "RecursionError" || message.starts_with("Maximum call stack")) {
    cause.site = site_of_recursion(stack);
  }
  return cause;
}

// The root cause says most, if the program's own code is in it.
MaybeCause java_exception(const Match& heading) {
  static const Pattern trace_end{R"(^(?:[^\sC]|C[^a]|$))"};
  static const Pattern caused_by{R"(^Caused by: ([\w$.]+)(?:: (.*))?)"};
  Stack stack = leading_stack(from_start_of(heading), java_frame, 14, 0);
  if (stack.empty()) return std::nullopt;
  Cause cause = exception_at(unqualified(heading[1]), stack, heading[2]);
  const std::string_view rest = heading.after.substr(std::min<size_t>(1, heading.after.size()), 256 << 10);
  const Match end = trace_end.first_in(rest);
  for (Match inner = caused_by.first_in(end ? end.before : rest); inner; inner = caused_by.first_in(inner.after)) {
    const Stack inner_stack = leading_stack(inner.after, java_frame, 1, 0);
    if (has_own_frame(inner_stack)) stack = inner_stack;
    cause = exception_at(unqualified(inner[1]), stack, inner[2]);
  }
  return cause;
}

MaybeCause python_exception(const Match& heading) {
  static const Pattern last_line{R"(^(?:  +\| )?([A-Za-z_](?:[\w.<>]*\w)?)(?:: (.*)|:?)$)"};
  const Match raised = last_line.first_in(heading.after);
  if (!raised) return std::nullopt;
  Stack stack = leading_stack(raised.before, python_frame, 2, 8);
  std::reverse(stack.begin(), stack.end());
  return exception_at(unqualified(raised[1]), stack, raised[2]);
}

MaybeCause node_exception(const Match& heading) {
  if (!heading) return std::nullopt;
  return exception_at(heading.text(1), leading_stack(from_start_of(heading), node_frame, 32, 0), heading[2]);
}

MaybeCause googletest_failure(std::string_view text) {
  // In its XML report the place stands alone on a line.
  static const Pattern failure{R"((\S+):(\d+): Failure\n(.*)\n?(.*)|\A(\S+\.(?:cc|cpp|cxx|h|hpp)):\d+\n)"
                               R"(|unknown file(?:: Failure)?\n)"};
  static const Pattern test_start{R"(\[ RUN      \] (\S+))"};
  static const Pattern place{R"((\S+):(\d+))"};
  const Match match = failure.first_in(text);
  if (!match) return std::nullopt;
  std::string_view lines = from_start_of(match);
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
  const Match traceback = python_heading.first_in(heading.first_in(text).after);
  return traceback ? python_exception(traceback) : std::nullopt;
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
  const Match exception = start ? java_heading.first_in(from_start_of(start)) : Match();
  return exception ? java_exception(nearest_to_its_stack(java_heading, exception)) : std::nullopt;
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

}  // namespace

MaybeCause framework_failure(std::string_view text) {
  for (const auto rule :
       {googletest_failure, pytest_failure, unittest_failure, go_test_failure, jvm_test_failure, tap_failure}) {
    if (auto cause = rule(text)) return cause;
  }
  return std::nullopt;
}

MaybeCause last_exception(std::string_view text) {
  static const Pattern outermost_java{R"(^[^\sC].*\n\s+at \S+\(.*\.(?:java|kt|scala|groovy):\d+\))"};
  static const Pattern frame{R"(^[ \t|]+(?:at |File "))"};
  // The headings are slow to search for, and must be near the last frame.
  constexpr size_t reach = 512 << 10;
  const Match last_frame = frame.last_in(text);
  if (!last_frame) return std::nullopt;
  text.remove_prefix(last_frame.before.size() - std::min(last_frame.before.size(), reach));
  text = text.substr(0, reach + (16 << 10));
  const Match python = python_heading.last_in(text);
  const Match node = nearest_to_its_stack(node_heading, node_heading.last_in(text));
  const Match java = nearest_to_its_stack(java_heading, java_heading.last_in(text));
  const auto end_of = [&](const Match& match) { return match ? text.size() - match.after.size() : 0; };
  if (end_of(java) > std::max(end_of(python), end_of(node))) {
    // A last "Caused by" without the program's own frames needs the exception around it.
    const Match outer = java[0].starts_with("Caused by: ")
                            ? outermost_java.last_in(text.substr(0, java[0].data() - text.data()))
                            : Match();
    const Match heading = outer ? java_heading.first_in(from_start_of(outer)) : java;
    if (auto cause = java_exception(heading)) return cause;
  }
  return end_of(python) > end_of(node) ? python_exception(python) : node_exception(node);
}

MaybeCause error_line(std::string_view text) {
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

}  // namespace grinder
