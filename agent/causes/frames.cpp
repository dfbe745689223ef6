#include "agent/causes/frames.hpp"

#include <algorithm>

#include "schema/base/text.hpp"
#include "schema/reports/log_lines.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

constexpr size_t max_frames = 2000;

const Pattern native_library_place{
    R"(libsanitizer/|compiler-rt/|sysdeps/|/usr/include/|/rustc/|/library/(?:std|core|alloc)/)"
    R"(|vg_replace_|vgpreload_)"
    R"(|\blib(?:c|m|dl|rt|pthread|stdc\+\+|c\+\+|gcc_s|[almt]san|ubsan|jvm|jli|python[\d.]+|node)[-.][\d.]*so)"
    R"(|/ld-linux| \.\.?/(?:nptl|libio|stdlib|malloc|assert|csu|elf|posix|signal|stdio-common)/)"};
// eu-stack prints nothing but names.
const Pattern native_library_prefix{
    R"(^(?:_[A-Za-z_]|Py[A-Z_]\w*_|Py_|[Pp]erl_|pthread_|futex|lll_|epoll_|sem_|uv_|gcov_(?:read|get)_|rust_|::)"
    R"(|runtime\.|syscall\.|(?:std|core|alloc|testing|v8|node|boost|absl)::|operator (?:new|delete)))"};
const Pattern c_library_function{
    R"(^(?:(?:clock_)?nanosleep|u?sleep|pause|p?poll|p?select|wait(?:pid|id|[34])?|sigsuspend|sig\w*wait\w*)"
    R"(|[fp]?(?:read|write|open)v?(?:64|at)?|f?getc|fgets|getchar|getline|getdelim|f?puts)"
    R"(|v?[fs]?n?printf|fflush)"
    R"(|[fp]?close|recv(?:from|msg)?|send(?:to|msg)?|accept4?|connect|flock|lockf|fcntl(?:64)?|ioctl)"
    R"(|fsync|syscall)"
    R"(|sched_yield|(?:do_)?system|clone3?|start_thread|raise|gsignal|abort|exit|kill|malloc|calloc)"
    R"(|realloc|c?free)"
    R"(|malloc_printerr|mem(?:cpy|move|set|cmp|chr)|strn?(?:len|cpy|cmp|cat|chr|dup)|rand(?:om)?(?:_r)?|time)"
    R"(|clock_gettime|gettimeofday|do_futex_wait|execute_native_thread_routine|call_init)$)"};
// Coverage counters are merged inside the program, and do hang there.
const Pattern coverage_function{R"(^__gcov_(?:merge|exit|dump)|^__llvm_profile_)"};
const Pattern helper_function{R"((?i)(?:^|[.:])_*(?:assert\w*|fail|die|fatal\w*|panic|abort|(?:raise|throw)_?\w*)"
                              R"(|(?:check|verify|expect|require|ensure|must)(?:_?(?:eq|equals?|true|false|that|ok))?)"
                              R"(|lock|acquire|a?wait(?:_?(?:for|until))?|sleep(?:_?ms)?|join)$)"};

bool is_library_function(const std::string& name) {
  return native_library_prefix.found_in(name) || c_library_function.found_in(name);
}

// "void ns::Cache<int>::find(int) const" becomes "ns::Cache::find", which is the same from every tool.
std::string bare_function(std::string_view text) {
  static const Pattern noise{R"(\(anonymous namespace\)::|\[abi:\w+\]|<null>|\?\?+|@.*|::h[0-9a-f]{16}\b)"
                             R"(|\.(?:constprop|isra|part|cold|llvm|lto_priv)\b[.\w]*)"};
  static const Pattern operator_name{R"(\boperator(?:\(\)|[^\w\s(]+| new| delete))"};
  const std::string clean = noise.replaced(std::string(text), "");
  const Match named_operator = operator_name.first_in(clean);
  std::string name;
  int depth = 0;
  for (const char c : named_operator ? named_operator.before : clean) {
    if (c == '(' && depth == 0) return std::string(split(trimmed(name), ' ').back());
    if (c == '<' || c == '{') ++depth;
    if (depth == 0) name += c;
    if ((c == '>' || c == '}') && depth > 0) --depth;
  }
  if (named_operator && depth == 0) return std::string(split(name, ' ').back()) + named_operator.text(0);
  return std::string(split(trimmed(name), ' ').back());
}

std::string in_words(const Frame& frame) {
  if (frame.function.empty() || frame.place.empty()) return frame.function + frame.place;
  return frame.function + " (" + frame.place + ")";
}

}  // namespace

std::string place_of(std::string_view path, std::string_view line_number) {
  return std::string(path.substr(path.find_last_of("/\\") + 1)) + ":" + std::string(line_number);
}

std::optional<Frame> native_frame(std::string_view line) {
  static const Pattern start{R"(^\s*#\d+ +(?:0x[0-9a-f]+ *)?(?:in )?|^(?:==\d+==)? +(?:at|by) 0x[0-9A-F]+: )"};
  static const Pattern source{R"((?:^| at | \(| )([^\s()]+?):(\d+)(?::\d+)?\)?(?: \([^()]*\))*$)"};
  static const Pattern module_offset{R"(\((?:[^\s()]*/)?([^\s()/]+\+0x[0-9a-f]+)\))"};
  const Match prefix = start.first_in(line.substr(0, 4000));
  if (!prefix) return std::nullopt;
  const std::string_view rest = prefix.after;
  const Match place = source.first_in(rest);
  Frame frame{.function = bare_function(place ? place.before : rest)};
  while (frame.function.ends_with(':')) frame.function.pop_back();
  if (place) {
    frame.place = place_of(place[1], place[2]);
  } else if (frame.function.empty()) {
    frame.place = module_offset.first_in(rest)[1];
  }
  frame.library = (native_library_place.found_in(rest) || is_library_function(frame.function)) &&
                  !coverage_function.found_in(frame.function);
  return frame;
}

std::optional<Frame> java_frame(std::string_view line) {
  static const Pattern call{R"(^\s+at (?:[\w.@-]*/+)?([\w$]+\.[\w$.<>/]+)\((?:[^()/]*/)?([^()]*)\))"};
  static const Pattern library{R"(^(?:java|javax|jdk|sun|com\.sun|openj9|com\.ibm\.(?:oti|jit)|kotlin|scala|junit)\.)"
                               R"(|^org\.(?:junit|testng|opentest4j|hamcrest|assertj|mockito|gradle|apache\.maven)\.)"
                               R"(|\$\$Lambda|\$Proxy\d)"};
  const Match match = call.first_in(line);
  if (!match) return std::nullopt;
  // The package is left to the file's name, which keeps titles short.
  const std::string_view name = match[1];
  const size_t class_start = name.substr(0, name.rfind('.')).rfind('.') + 1;
  return Frame{std::string(name.substr(class_start)), match.text(2), library.found_in(name)};
}

bool is_python_library(std::string_view path) {
  static const Pattern library{R"(/lib(?:64)?/python[\d.]*/|(?:site|dist)-packages/|^<frozen )"};
  return library.found_in(path);
}

std::optional<Frame> python_frame(std::string_view line) {
  static const Pattern call{R"re(^[ |]*File "(.*)", line (\d+)(?:,? in (.*))?$)re"};
  const Match match = call.first_in(line);
  if (!match) return std::nullopt;
  return Frame{match.text(3), place_of(match[1], match[2]), is_python_library(match[1])};
}

std::optional<Frame> node_frame(std::string_view line) {
  // Node's own test runner leaves out the "at".
  static const Pattern call{R"(^\s+(?:at )?(?:async )?(?:([^()]+) \()?([^\s()]+):(\d+):\d+\)?(?: \{)?$)"};
  static const Pattern builtin{R"(^\s+at .*\((?:<anonymous>|native|index \d+)\))"};
  static const Pattern library{R"(^node:|^internal/|/node_modules/)"};
  if (builtin.found_in(line)) return Frame{.library = true};
  const Match match = call.first_in(line);
  if (!match) return std::nullopt;
  // V8 names an anonymous function after whatever called it, which may vary.
  const bool anonymous = match[1].ends_with('>') || match[1].ends_with(']') || match[1].ends_with("._onTimeout");
  return Frame{anonymous ? "" : match.text(1), place_of(match[2], match[3]), library.found_in(match[2])};
}

Stack leading_stack(std::string_view text, FrameReader reader, size_t first_gap, size_t gap) {
  Stack stack;
  for (size_t missed = 0; !text.empty() && missed <= (stack.empty() ? first_gap : gap) && stack.size() < max_frames;) {
    if (auto frame = reader(take_line(text))) {
      stack.push_back(std::move(*frame));
      missed = 0;
    } else {
      ++missed;
    }
  }
  return stack;
}

Stack python_traceback(std::string_view text) {
  Stack stack = leading_stack(text, python_frame, 2, 8);
  std::reverse(stack.begin(), stack.end());
  return stack;
}

Stack go_frames(std::string_view text) {
  static const Pattern call{R"(^ *(\S+)\([^()]*\)\n\s+(\S+):(\d+)(?: .*)?$)"};
  static const Pattern library{R"(^(?:panic$|(?:runtime|testing|sync|time|internal|reflect|syscall|os|io|net|context)"
                               R"(|bufio|bytes|strings|sort|fmt|log)[./]|github\.com/stretchr/))"};
  Stack stack;
  while (stack.size() < max_frames) {
    const Match match = call.first_in(text);
    if (!match) break;
    const std::string_view name = match[1];
    stack.push_back({std::string(name.substr(name.rfind('/') + 1)), place_of(match[2], match[3]),
                     library.found_in(name) || match[2].ends_with("_testmain.go")});
    text = match.after;
  }
  return stack;
}

Stack telling_frames(const Stack& stack) {
  const auto is_known = [](const Frame& frame) { return !frame.function.empty() || !frame.place.empty(); };
  Stack frames;
  for (const Frame& frame : stack) {
    if (frame.library || !is_known(frame)) continue;
    frames.push_back(frame);
    if (frames.size() == 4 || !helper_function.found_in(frame.function)) break;
  }
  const auto innermost = std::find_if(stack.begin(), stack.end(), is_known);
  if (frames.empty() && innermost != stack.end()) frames.push_back(*innermost);
  return frames;
}

std::string site_of(const Stack& stack) {
  const Stack frames = telling_frames(stack);
  if (frames.empty()) return "";
  Strings words;
  for (const Frame& frame : frames) words.push_back(in_words(frame));
  return (frames.front().function.empty() ? "at " : "in ") + join(words, ", from ");
}

std::string site_of_recursion(const Stack& stack) {
  Strings repeated;
  for (const Frame& frame : stack) {
    const auto same = [&](const Frame& other) { return other.function == frame.function; };
    if (!frame.library && std::count_if(stack.begin(), stack.end(), same) > 2) repeated.push_back(frame.function);
  }
  return repeated.empty() ? site_of(stack) : "in " + *std::min_element(repeated.begin(), repeated.end());
}

}  // namespace grinder
