#include "agent/causes/causes.hpp"
#include "schema/base/text.hpp"
#include "schema/reports/log_lines.hpp"

// What HotSpot and OpenJ9 print when they crash or cannot start.
namespace grinder {
namespace {

// "_ZN12MM_Scavenger4copyEP22MM_Environment" becomes "MM_Scavenger::copy".
std::string demangled(std::string_view symbol) {
  static const Pattern start{R"(\A_Z(?:NK?|L)?)"};
  static const Pattern length{R"(\A[1-9]\d{0,2})"};
  const Match prefix = start.first_in(symbol);
  Strings parts;
  std::string_view rest = prefix.after;
  for (Match size = length.first_in(rest); size; size = length.first_in(rest)) {
    parts.emplace_back(size.after.substr(0, *to_integer(size[0])));
    rest = size.after.substr(parts.back().size());
    if (!symbol.starts_with("_ZN")) break;
  }
  return parts.empty() ? std::string(symbol) : join(parts, "::");
}

// The innermost frame below the signal handlers that is neither the C library's nor a step in dying.
// Without symbols it is a library and an offset.
std::string first_telling_frame(std::string_view backtrace) {
  static const Pattern handler{R"(sigtramp|__restore_rt|[Ss]ynchSignalHandler)"};
  static const Pattern frame{R"((?:(\S+)\+0x[0-9a-f]+ )?\(0x[0-9A-F]+ \[([^\]+]+)(\+0x[0-9a-f]+)\]\))"};
  static const Pattern says_nothing{R"(\A(?:lib(?:c|pthread|j9prt\d*|j9dmp\d*|j9trc\d*|jsig)[-.]|<unknown>))"};
  static const Pattern dying{R"(\A(?:TR::(?:trap|(?:va_)?fatal_assertion\w*|assertion)|(?:structured|vm)SignalHandler)"
                             R"(|generateDiagnosticFiles)\z)"};
  if (const Match last = handler.last_in(backtrace)) {
    backtrace = last.after;
    take_line(backtrace);
  }
  // Many bugs end in these, so the caller or the offset has to tell them apart.
  static const Pattern widely_called{
      R"(\A(?:(?:jit)?[wW]alk(?:Stack|JIT|Bytecode|Method)\w*|hashTable\w+|pool_\w+|mem[a-z]+)\z)"};
  static const Pattern whole_interpreter{R"(\A(?:(?:debugB|b)ytecodeLoop\w*|VM_\w*BytecodeInterpreter\w*::run)\z)"};
  Strings frames;
  for (Match next = frame.first_in(backtrace); next && frames.size() < 4; next = frame.first_in(next.after)) {
    const std::string function = demangled(next[1]);
    if (says_nothing.found_in(next[2]) || dying.found_in(function)) continue;
    const std::string place =
        next.text(2) + (function.empty() || whole_interpreter.found_in(function) ? next.text(3) : "");
    frames.push_back(function.empty() ? place : std::string(function).append(" (").append(place).append(")"));
    if (!widely_called.found_in(function)) break;
  }
  return join(frames, ", from ");
}

// The Java method that was running or being compiled is a matter of chance, unless the crash is in its own code.
Cause openj9_signal(const std::string& type, std::string_view state, std::string_view details,
                    std::string_view backtrace) {
  static const Pattern compiled{R"(^(?:Compiled_method=|1XHEXCPMODULE +Compiled method: )([^(\s]+)\()"};
  static const Pattern module{R"(^(?:Module=|1XHEXCPMODULE +Module: )(?:.*/)?(\S+))"};
  static const Pattern symbol{R"((?:\bSymbol=|^1XHEXCPMODULE +Symbol: )(\S+))"};
  static const Pattern compiling{R"(^(?:Method_being_compiled=|1XHEXCPMODULE +Compiling method: )([^(\s]+))"};
  static const Pattern c_library{R"(\Alib(?:c|pthread)[-.])"};
  Cause cause{.kind = "JVM crash: " + type};
  if (state.find_first_not_of('0') != std::string_view::npos) cause.kind += ", vmState 0x" + lower_case(state);
  std::string place = compiled.first_in(details).text(1);
  if (place.empty()) place = first_telling_frame(backtrace);
  if (place.empty()) {
    place = module.first_in(details)[1];
    const std::string function = c_library.found_in(place) ? "" : demangled(symbol.first_in(details)[1]);
    if (!function.empty()) place = place.empty() ? function : function + " (" + place + ")";
  }
  if (!place.empty()) cause.site = "in " + place;
  if (const Match method = compiling.first_in(details))
    cause.full_message = type + " while compiling " + method.text(1);
  return cause;
}

MaybeCause openj9_assertion(std::string_view text) {
  static const Pattern traced{R"(\*\* ASSERTION FAILED \*\* at (\S+):(\d+): ?(.*))"};
  static const Pattern in_compiler{R"(Assertion failed at (\S+):(\d+): ?(.*))"};
  static const Pattern of_compiler{R"(^VMState: 0x|^compiling \S+ at level|vmState=0x|libj9jit)"};
  if (const Match match = traced.first_in(text))
    return Cause{"JVM assertion", "at " + place_of(match[1], match[2]), match.text(3)};
  const Match match = in_compiler.first_in(text);
  if (!match || !of_compiler.found_in(match.after)) return std::nullopt;
  return Cause{"JIT assertion", "at " + place_of(match[1], match[2]), match.text(3)};
}

MaybeCause openj9_console_crash(std::string_view text) {
  static const Pattern heading{R"(\bType=(.*) vmState=0x([0-9a-fA-F]+))"};
  static const Pattern backtrace{R"(Stack Backtrace -+\n((?:.*\n?){0,100}?)(?:^-{20}|\z))"};
  const Match crash = heading.first_in(text);
  if (!crash) return std::nullopt;
  // Another thread's crash may follow.
  const std::string_view block = crash.after.substr(0, std::min<size_t>(crash.after.find(" vmState=0x"), 32 << 10));
  const Match frames = backtrace.first_in(block);
  return openj9_signal(crash.text(1), crash[2], frames ? frames.before : block, frames[1]);
}

MaybeCause openj9_javacore(std::string_view text) {
  static const Pattern event{R"re(^1TISIGINFO +Dump Event "(gpf|abort|traceassert)")re"};
  static const Pattern state{R"(^1XHFLAGS +VM flags:(?:0{8})?([0-9A-F]{8}))"};
  static const Pattern native_stack{
      R"(^1XMCURTHDINFO.*\n(?:[23]XM.*\n|[45]XESTACK.*\n|NULL.*\n)*((?:4XENATIVESTACK.*\n)*))"};
  const Match crash = event.first_in(text);
  if (!crash) return std::nullopt;
  return openj9_signal(crash.text(1), state.first_in(text)[1], text, native_stack.first_in(text)[1]);
}

}  // namespace

MaybeCause hotspot_crash(std::string_view text) {
  static const Pattern heading{R"(^# A fatal error has been detected by the Java Runtime Environment:\n#\n# +(.*))"};
  static const Pattern no_memory{R"(^# There is insufficient memory for the Java Runtime Environment)"};
  static const Pattern internal{R"(^Internal Error \((\S+):(\d+)\))"};
  static const Pattern frame{R"(^# Problematic frame:\n# (.*))"};
  // Compile ids, tiers and offsets change from run to run, and a method may crash interpreted or compiled.
  static const Pattern java_method{R"(^[Jj] .*?([\w$]+\.[\w$<>]+)\()"};
  static const Pattern symbol{R"(^\w +\[.*\] +([^(+]+)|^\w +\[(.*)\]|^v +(~\S+))"};
  if (no_memory.found_in(text)) return Cause{.kind = "JVM out of native memory"};
  const Match crash = heading.first_in(text);
  if (!crash) return std::nullopt;
  if (const Match place = internal.first_in(crash[1])) {
    return Cause{"JVM internal error", "at " + place_of(place[1], place[2])};
  }
  const std::string_view line = frame.first_in(crash.after)[1];
  const Match native = symbol.first_in(line);
  const std::string name = java_method.first_in(line).text(1) + native.text(1) + native.text(2) + native.text(3);
  return Cause{"JVM crash: " + std::string(split(crash[1], ' ').front()), name.empty() ? "" : "in " + name};
}

MaybeCause jvm_crash(std::string_view text) {
  return first_cause(text, {hotspot_crash, openj9_assertion, openj9_console_crash, openj9_javacore});
}

MaybeCause jvm_last_words(std::string_view text) {
  static const Pattern not_started{R"(JVMJ9VM015W ((?:.* library (j9[a-z]+))?.*))"
                                   R"(|^Error occurred during initialization of (?:VM|boot layer)\n(.*))"};
  static const Pattern dump_event{R"re(JVMDUMP039I Processing dump event "(gpf|abort|traceassert)")re"};
  if (const Match match = not_started.first_in(text))
    return Cause{.kind = "JVM failed to start",
                 .site = match[2].empty() ? "" : "in " + match.text(2),
                 .message = match.text(1) + match.text(3),
                 .message_counts = true};
  if (const Match match = dump_event.first_in(text)) return Cause{.kind = "JVM crash: " + match.text(1)};
  return std::nullopt;
}

}  // namespace grinder
