#include <algorithm>

#include "agent/causes/causes.hpp"
#include "schema/base/text.hpp"
#include "schema/reports/log_lines.hpp"

// Failures that a tool or a dying runtime reports.
namespace grinder {
namespace {

// Either access of a race may be printed first.
std::string site_of_pair(const Stack& one, const Stack& other) {
  Strings sites{site_of(one), site_of(other)};
  std::erase(sites, "");
  std::sort(sites.begin(), sites.end());
  sites.erase(std::unique(sites.begin(), sites.end()), sites.end());
  return join(sites, " and ");
}

Stack stack_after(const Match& heading) {
  return leading_stack(heading.after, native_frame, 8, 0);
}

Cause sanitizer_finding(const Match& heading) {
  static const Pattern kind_end{R"( on (?:unknown )?(?:address|0x)| \(|:| 0x| at | in thread| after )"};
  static const Pattern other_access{R"(^ +Previous (?:atomic )?(?:read|write) of size|^ +Mutex M\d+ acquired here)"};
  const Match end = kind_end.first_in(heading[2]);
  const std::string what = masked(end ? end.before : heading[2]);
  const std::string_view report = heading.after.substr(0, heading.after.find("\nSUMMARY: "));
  const Stack stack = stack_after(heading);
  Cause cause{.kind = heading.text(1) + ": " + what, .site = site_of(stack)};
  if (what == "stack-overflow") cause.site = site_of_recursion(stack);
  if (const Match other = other_access.last_in(report)) cause.site = site_of_pair(stack, stack_after(other));
  return cause;
}

Cause valgrind_finding(const Match& heading) {
  static const Pattern other_access{R"(^==\d+== This conflicts with a previous )"};
  static const Pattern report_end{R"(^==\d+== -{20})"};
  static const Pattern leak{R"((?:definitely|indirectly|possibly) lost)"};
  static const Pattern varying{R"( (?:of size|during|by thread|at 0x|@).*)"};
  const Stack stack = stack_after(heading);
  if (const Match lost = leak.first_in(heading[1])) return {"Valgrind: memory " + lost.text(0), site_of(stack)};
  Cause cause{.kind = "Valgrind: " + masked(varying.replaced(heading.text(1), "")), .site = site_of(stack)};
  if (heading[1].starts_with("Conflicting")) cause.kind = "Valgrind: Conflicting access";
  if (heading[1].starts_with("Possible data race")) {
    const Match end = report_end.first_in(heading.after);
    cause.site = site_of_pair(stack, stack_after(other_access.first_in(end ? end.before : heading.after)));
  }
  return cause;
}

Cause failed_assertion(std::string_view expression, const Frame& frame) {
  return {"assertion `" + shortened(expression, 100) + "` failed", site_of({frame})};
}

Cause go_race(std::string_view report) {
  const size_t previous = std::min(report.find("\nPrevious "), report.size());
  const std::string_view other = report.substr(previous, report.find("\n\n", previous + 1) - previous);
  return {"data race", site_of_pair(go_frames(report.substr(0, previous)), go_frames(other))};
}

}  // namespace

const Pattern& tool_finding_start() {
  static const Pattern start{
      R"((?:==\d+== ?(?:ERROR|WARNING)|^WARNING): [A-Za-z]+Sanitizer: (?:[a-z]+[- ]|[A-Z]{3,4} ))"
      R"(|:\d+:\d+: runtime error: |^WARNING: DATA RACE$)"
      R"(|^==\d+== (?:Invalid (?:read|write|free)|Mismatched free|Conditional jump or move|Use of uninitialised)"
      R"(|Syscall param |Source and destination overlap|Jump to the invalid address|Argument '\w+' of function)"
      R"(|Possible data race|Conflicting (?:load|store)|Thread #\d+:? (?:lock order|unlocked|Exiting thread)))"};
  return start;
}

MaybeCause tool_finding(std::string_view text) {
  static const Pattern sanitizer{R"((?:ERROR|WARNING): (\w+Sanitizer): (.*))"};
  static const Pattern undefined{R"((\S+):(\d+):\d+: runtime error: (.*))"};
  static const Pattern valgrind{R"(^==\d+== (.*))"};
  // Neither of these fails a run by itself: Valgrind counts leaks as errors only on request.
  static const Pattern valgrind_ending{
      R"(^==\d+== (Process terminating with default action of signal \d+ \(SIG[A-Z]+\))"
      R"(|.* are (?:definitely|indirectly|possibly) lost in loss record))"};
  const Match start = tool_finding_start().first_in(text);
  if (!start) {
    const Match ending = valgrind_ending.first_in(text);
    return ending ? MaybeCause(valgrind_finding(ending)) : std::nullopt;
  }
  const std::string_view report = text.substr(start.before.rfind('\n') + 1, 64 << 10);
  if (start[0].ends_with("RACE")) return go_race(report);
  if (start[0].ends_with("runtime error: ")) {
    const Match match = undefined.first_in(report);
    return Cause{"undefined behaviour", "at " + place_of(match[1], match[2]), match.text(3)};
  }
  if (start[0].find("Sanitizer") != std::string_view::npos) return sanitizer_finding(sanitizer.first_in(report));
  return valgrind_finding(valgrind.first_in(report));
}

MaybeCause any_valgrind_finding(std::string_view finding) {
  static const Pattern heading{R"(^==\d+== (\S.*))"};
  const Match match = heading.first_in(finding);
  return match ? MaybeCause(valgrind_finding(match)) : std::nullopt;
}

MaybeCause abort_message(std::string_view text) {
  static const Pattern glibc_assert{R"(([^\s:]+):(\d+): (.*): Assertion [`'](.*)' failed\.)"};
  static const Pattern musl_assert{R"(Assertion failed: (.*) \((\S+): (\S+): (\d+)\)$)"};
  static const Pattern check{R"(([\w.-]+):(\d+)[\]):]+ +(?:Check failed|CHECK failed|Assertion failed):? (.*))"};
  static const Pattern uncaught{R"(terminate called after throwing an instance of '(.*)'(?:\n +what\(\): +(.*))?)"
                                R"(|terminating (?:with|due to) uncaught exception of type (\S+)(?:: (.*))?)"};
  static const Pattern runtime{
      R"((?:^(?:free|malloc|realloc|munmap_chunk|malloc_consolidate)\(\): |^double free or )"
      R"(|^corrupted (?:size|double))"
      R"(|\*\*\* [a-z ]+ detected \*\*\*|^pure virtual method called|^terminate called without)"
      R"(|^Fatal glibc error: )"
      R"(|^FATAL ERROR: .*Allocation failed|^fatal runtime error: ).*)"};
  if (const Match match = glibc_assert.first_in(text)) {
    const std::string function = native_frame("#0 " + match.text(3)).value_or(Frame()).function;
    return failed_assertion(match[4], {function, place_of(match[1], match[2])});
  }
  if (const Match match = musl_assert.first_in(text)) {
    return failed_assertion(match[1], {match.text(3), place_of(match[2], match[4])});
  }
  if (const Match match = check.first_in(text)) {
    return Cause{"check failed", "at " + place_of(match[1], match[2]), match.text(3)};
  }
  if (const Match match = uncaught.first_in(text)) {
    return Cause{.kind = "uncaught " + match.text(1) + match.text(3), .message = match.text(2) + match.text(4)};
  }
  if (const Match match = runtime.first_in(text)) return Cause{.kind = "abort", .message = match.text(0)};
  return std::nullopt;
}

MaybeCause python_fatal_error(std::string_view text) {
  static const Pattern heading{R"(Fatal Python error: (.*))"};
  const Match match = heading.first_in(text);
  if (!match) return std::nullopt;
  const size_t current = match.after.find("Current thread ");
  const std::string_view thread = match.after.substr(current == std::string_view::npos ? 0 : current);
  return Cause{"Python: " + masked(match[1]), site_of(leading_stack(thread, python_frame, 5, 0))};
}

MaybeCause go_panic(std::string_view text) {
  static const Pattern heading{R"(^(panic|fatal error): (.*?)(?: \[recovered.*\])?$)"};
  static const Pattern goroutine{R"(^goroutine \d+ .*\]:$)"};
  const Match panic = heading.first_in(text);
  const Match first = goroutine.first_in(panic.after);
  if (!first) return std::nullopt;
  // One line can go wrong in several ways, and the runtime's own words for them are fixed.
  return Cause{.kind = panic.text(1),
               .site = site_of(go_frames(first.after)),
               .message = panic.text(2),
               .message_counts = panic[2].starts_with("runtime error: ")};
}

MaybeCause rust_panic(std::string_view text) {
  // Before Rust 1.73 the message came first.
  static const Pattern current{R"(thread '.*' (?:\(\d+\) )?panicked at ([^'\n]+):(\d+):\d+:\n(.*))"};
  static const Pattern older{R"(thread '.*' panicked at '(.*)(?:\n.*){0,20}?', (\S+):(\d+):\d+$)"};
  // Tests that are meant to panic are listed only with --nocapture, and then before this heading.
  const size_t failures = text.find("\nfailures:\n\n---- ");
  if (failures != std::string_view::npos) text.remove_prefix(failures);
  if (const Match match = current.first_in(text)) {
    return Cause{.kind = "panic",
                 .site = "at " + place_of(match[1], match[2]),
                 .message = match.text(3),
                 .message_counts = match[1].find("library/") != std::string_view::npos};
  }
  if (const Match match = older.first_in(text)) {
    return Cause{"panic", "at " + place_of(match[2], match[3]), match.text(1)};
  }
  return std::nullopt;
}

}  // namespace grinder
