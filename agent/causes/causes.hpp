#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "agent/causes/frames.hpp"
#include "schema/reports/pattern.hpp"

// Rules that each know one kind of output. They take plain text, and return nothing if it is not of their kind.
namespace grinder {

// Failures with the same kind, site and test are one group.
struct Cause {
  std::string kind;                // "heap-use-after-free", "KeyError"
  std::string site;                // "in lookup (cache.c:7)"
  std::string message;             // As printed. It holds values, so it tells groups apart only where there is no site.
  std::string test;                // Set where the site alone might be shared by unrelated tests.
  bool message_counts = false;     // The site says too little, so the message tells groups apart as well.
  std::string full_message;        // With the lines that follow the first, where there are any.
  bool only_in_libraries = false;  // An exception whose stack has none of the program's own code.
};

using MaybeCause = std::optional<Cause>;
using CauseFinder = MaybeCause (*)(std::string_view text);

// From the first of the rules that finds one.
inline MaybeCause first_cause(std::string_view text, std::initializer_list<CauseFinder> rules) {
  if (text.empty()) return std::nullopt;
  for (const CauseFinder rule : rules) {
    if (auto cause = rule(text)) return cause;
  }
  return std::nullopt;
}

// The first line of an error report from a sanitizer, Valgrind or Go's race detector.
const Pattern& tool_finding_start();
MaybeCause tool_finding(std::string_view text);
// For text that is known to be a finding, whatever its wording.
MaybeCause any_valgrind_finding(std::string_view finding);
// From an hs_err or javacore file, or from what the JVM prints as it writes one.
MaybeCause jvm_crash(std::string_view text);
MaybeCause hotspot_crash(std::string_view text);
// A JVM that did not start, or that wrote dumps and gave no reason. Any other cause says more.
MaybeCause jvm_last_words(std::string_view text);
// The last words of a process that aborts: assert, an uncaught C++ exception, a damaged heap.
MaybeCause abort_message(std::string_view text);
MaybeCause python_fatal_error(std::string_view text);
MaybeCause go_panic(std::string_view text);
MaybeCause rust_panic(std::string_view text);

Cause exception_at(const std::string& type, const Stack& stack, std::string_view message);
// "java.io.IOException" becomes "IOException".
std::string unqualified(std::string_view name);
MaybeCause first_java_exception(std::string_view text);
MaybeCause first_python_exception(std::string_view text);
// The last exception with a stack, from Java, Python or Node. Earlier ones were most likely logged and survived.
MaybeCause last_exception(std::string_view text);
// The same, but blind to a Java exception's "Caused by". Only the first release's signatures are made from it.
MaybeCause last_outer_exception(std::string_view text);

// The line that best explains a failure of no known kind. It is never a line of totals.
MaybeCause error_line(std::string_view text);
// The same, for a program that aborted: only a line that reads as its last words.
MaybeCause fatal_line(std::string_view text);

}  // namespace grinder
