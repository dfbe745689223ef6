#include <algorithm>

#include "agent/causes/causes.hpp"
#include "schema/base/text.hpp"

// Exceptions with their stacks, from Java, Python and Node.
namespace grinder {
namespace {

const Pattern java_heading{R"(^(?:Exception in thread ".*" |Caused by: |.*Exception \[\w+\]: )?)"
                           R"(((?:[a-z][\w$]*\.)+[A-Z][\w$]*|[\w$]+(?:Exception|Error))(?:: (.*))?\n)"
                           R"((?:.*\n){0,12}?\s+at \S+\(.*\)(?: ~?\[.*)?$)"};
const Pattern python_heading{R"(Traceback \(most recent call last\):$)"};
const Pattern node_heading{R"(^\s*(?:Uncaught )?(\w*(?:Error|Exception)|\w+ \[Error\])(?: \[\w+\])?(?:: (.*))?\n)"
                           R"((?:.*\n){0,30}?\s+at .*:\d+:\d+\)?(?: \{)?$)"};

// A message may span lines, so a match can start at an earlier line that merely mentions an exception.
Match nearest_to_its_stack(const Pattern& heading, Match match) {
  while (match) {
    const size_t second_line = match[0].find('\n') + 1;
    if (!heading.found_in(match[0].substr(second_line))) break;
    match = heading.first_in(match.onwards().substr(second_line));
  }
  return match;
}

bool has_own_frame(const Stack& stack) {
  return std::any_of(stack.begin(), stack.end(), [](const Frame& frame) { return !frame.library; });
}

// The root cause says most, if the program's own code is in it.
MaybeCause java_exception(const Match& heading) {
  static const Pattern trace_end{R"(^(?:[^\sC]|C[^a]|$))"};
  static const Pattern caused_by{R"(^Caused by: ([\w$.]+)(?:: (.*))?)"};
  Stack stack = leading_stack(heading.onwards(), java_frame, 14, 0);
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
  return exception_at(unqualified(raised[1]), python_traceback(raised.before), raised[2]);
}

MaybeCause node_exception(const Match& heading) {
  if (!heading) return std::nullopt;
  return exception_at(heading.text(1), leading_stack(heading.onwards(), node_frame, 32, 0), heading[2]);
}

MaybeCause last_of_any_language(std::string_view text, bool reads_causes) {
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
    const Match heading =
        outer ? java_heading.first_in(reads_causes ? text.substr(outer.before.size()) : outer.onwards()) : java;
    if (auto cause = java_exception(heading)) return cause;
  }
  return end_of(python) > end_of(node) ? python_exception(python) : node_exception(node);
}

}  // namespace

std::string unqualified(std::string_view name) {
  return std::string(name.substr(name.rfind('.') + 1));
}

Cause exception_at(const std::string& type, const Stack& stack, std::string_view message) {
  Cause cause{type, site_of(stack), std::string(message)};
  cause.message_counts = cause.only_in_libraries = !has_own_frame(stack);
  if (type == "StackOverflowError" || type == "RecursionError" || message.starts_with("Maximum call stack")) {
    cause.site = site_of_recursion(stack);
  }
  return cause;
}

MaybeCause first_java_exception(std::string_view text) {
  const Match heading = java_heading.first_in(text);
  return heading ? java_exception(nearest_to_its_stack(java_heading, heading)) : std::nullopt;
}

MaybeCause first_python_exception(std::string_view text) {
  const Match heading = python_heading.first_in(text);
  return heading ? python_exception(heading) : std::nullopt;
}

MaybeCause last_exception(std::string_view text) {
  // It ended the program, whatever other threads logged afterwards.
  static const Pattern in_main_thread{R"(^Exception in thread "main" )"};
  const Match uncaught = in_main_thread.first_in(text);
  const MaybeCause cause = uncaught ? first_java_exception(uncaught.onwards()) : std::nullopt;
  return cause ? cause : last_of_any_language(text, true);
}

MaybeCause last_outer_exception(std::string_view text) {
  return last_of_any_language(text, false);
}

}  // namespace grinder
