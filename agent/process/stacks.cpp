#include "agent/process/stacks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/process/process_tree.hpp"

namespace grinder {
namespace {

// After this long, the remaining processes are described from /proc alone.
constexpr Seconds time_for_debuggers = 60;
constexpr size_t max_stack_bytes = 1 << 20;

struct Debugger {
  Strings arguments;
  std::string_view sign_of_success;
};

Strings gdb(const Strings& rest) {
  Strings arguments = {
      "gdb", "-q", "-nx", "-batch", "-iex", "set auto-load python-scripts off", "-iex", "set backtrace limit 200"};
  arguments.insert(arguments.end(), rest.begin(), rest.end());
  return arguments;
}

std::string first_that_works(Supervisor& supervisor, const std::vector<Debugger>& debuggers,
                             const Debugging& debugging) {
  Command command{.environment = debugging.environment};
  // Debuggers would otherwise go to the network for symbols, and jcmd would take the test's JVM flags.
  for (const char* name : {"DEBUGINFOD_URLS", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"}) command.environment.erase(name);
  for (const Debugger& debugger : debuggers) {
    command.arguments = debugger.arguments;
    std::string output = output_of(supervisor, command, 20, debugging.interrupt).value_or("");
    if (output.find(debugger.sign_of_success) != std::string::npos) return output;
  }
  return "";
}

// The directory of its libjvm.so, or "" if the process is no JVM.
std::string jvm_library_directory(const std::string& pid) {
  const std::string maps = try_read_file("/proc/" + pid + "/maps", 8 << 20).value_or("");
  const size_t library = maps.find("/libjvm.so");
  if (library == std::string::npos) return "";
  const size_t start = maps.find('/', maps.rfind('\n', library) + 1);
  return maps.substr(start, library - start);
}

Debugger jcmd(const std::string& program, const std::string& pid) {
  return {{program, pid, "Thread.print"}, "\tat "};
}

std::vector<Debugger> debuggers_for(const std::string& pid, const Debugging& debugging) {
  std::vector<Debugger> debuggers;
  if (!debugging.vgdb_prefix.empty()) {
    debuggers.push_back(
        {{"vgdb", "--vgdb-prefix=" + debugging.vgdb_prefix, "--pid=" + pid, "v.info", "scheduler"}, "at 0x"});
  }
  // jcmd attaches by sending QUIT, which would kill anything but a JVM.
  if (const std::string library = jvm_library_directory(pid); !library.empty()) {
    debuggers.push_back(jcmd(parent_of(parent_of(library)) + "/bin/jcmd", pid));
    debuggers.push_back(jcmd("jcmd", pid));
  }
  debuggers.push_back({{"eu-stack", "-n", "200", "-p", pid}, "#1 "});
  debuggers.push_back({gdb({"-p", pid, "-ex", "thread apply all bt"}), "#0 "});
  return debuggers;
}

std::string threads_from_proc(pid_t pid) {
  std::string text;
  for (const pid_t thread : threads_of(pid)) {
    const char state = thread_state(pid, thread);
    if (state == '?') continue;
    text += fmt::format("thread {}: state {}, waiting in {}\n", thread, state,
                        try_read_file(proc_path(pid, thread, "wchan")).value_or("0"));
  }
  return text;
}

}  // namespace

std::string stacks_under(const Supervisor& supervisor, const Debugging& debugging) {
  Supervisor helper = Supervisor::on_host_network();
  const Seconds deadline = steady_now() + time_for_debuggers;
  std::string text;
  for (const ProcessInfo& process : descendants_of(supervisor.pid())) {
    const std::string pid = std::to_string(process.pid);
    std::string command = try_read_file(proc_path(process.pid, "cmdline"), 1000).value_or("");
    // Half an argument could be half a secret, which masking would not know.
    if (command.size() == 1000) command.resize(command.rfind('\0') + 1);
    std::replace(command.begin(), command.end(), '\0', ' ');
    // One that is spinning is caught somewhere else each time. What several samples share is the loop.
    const Seconds enough = steady_now() + 1;
    for (int sample = 0; sample < (process.state == 'R' ? 6 : 1) && steady_now() < enough; ++sample) {
      const std::string stack =
          steady_now() < deadline ? first_that_works(helper, debuggers_for(pid, debugging), debugging) : "";
      if (stack.empty() && sample > 0) break;
      text += fmt::format("== process {} (parent {}): {}\n{}\n", pid, process.parent,
                          printable(command.empty() ? process.name : trimmed(command)),
                          trimmed(stack.empty() ? threads_from_proc(process.pid) : stack));
    }
    if (text.size() > max_stack_bytes) return shortened(text, max_stack_bytes) + "\n";
  }
  return text;
}

std::string java_stacks_of(pid_t pid, const Debugging& debugging) {
  const std::string id = std::to_string(pid);
  std::vector<Debugger> debuggers;
  // Java 8 has its library in jre/lib/amd64/server.
  std::string home = jvm_library_directory(id);
  for (int levels = 0; levels < 4 && !home.empty(); ++levels) {
    home = parent_of(home);
    if (path_exists(home + "/bin/jcmd")) debuggers.push_back({jcmd(home + "/bin/jcmd", id).arguments, " prio="});
  }
  if (debuggers.empty()) return "";
  Supervisor helper = Supervisor::on_host_network();
  return first_that_works(helper, debuggers, debugging);
}

std::string backtrace_of_core(const std::string& core, const std::string& program, const Debugging& debugging) {
  Supervisor helper = Supervisor::on_host_network();
  // eu-stack comes first because it is twenty times quicker, and this is done for every crash.
  const std::vector<Debugger> debuggers = {
      {{"eu-stack", "-n", "200", "--core=" + core, "--executable=" + program}, "#1 "},
      {gdb({"-ex", "bt", "--core=" + core, "--se=" + program}), "#0 "}};
  const std::string stack = first_that_works(helper, debuggers, debugging);
  return stack.empty() ? "" : fmt::format("== core {}: {}\n{}\n", base_name(core), program, trimmed(stack));
}

}  // namespace grinder
