#include "agent/process/process_tree.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "schema/base/clock.hpp"
#include "schema/base/files.hpp"

namespace grinder {

std::vector<ProcessInfo> all_processes() {
  std::vector<ProcessInfo> processes;
  for (const std::string& entry : try_list_directory("/proc").value_or(Strings())) {
    const auto pid = to_integer(entry);
    // "PID (NAME) STATE PARENT ...", where the name may hold anything, parentheses too.
    const std::string stat = pid ? try_read_file("/proc/" + entry + "/stat", 512).value_or("") : "";
    const size_t open = stat.find('(');
    const size_t close = stat.rfind(')');
    if (close == std::string::npos) continue;
    const auto fields = split(std::string_view(stat).substr(close), ' ');
    if (fields.size() < 3 || fields[1].empty()) continue;
    processes.push_back({static_cast<pid_t>(*pid), static_cast<pid_t>(to_integer(fields[2]).value_or(0)), fields[1][0],
                         stat.substr(open + 1, close - open - 1)});
  }
  return processes;
}

std::vector<ProcessInfo> descendants_of(pid_t ancestor) {
  std::map<pid_t, std::vector<ProcessInfo>> children;
  for (ProcessInfo& process : all_processes()) children[process.parent].push_back(std::move(process));
  std::vector<ProcessInfo> found = std::exchange(children[ancestor], {});
  for (size_t next = 0; next < found.size(); ++next) {
    for (ProcessInfo& child : std::exchange(children[found[next].pid], {})) found.push_back(std::move(child));
  }
  std::erase_if(found, [](const ProcessInfo& process) { return process.state == 'Z'; });
  return found;
}

bool sweep_children(const std::function<bool(pid_t)>& spared, const OnReaped& on_reaped) {
  const Seconds deadline = steady_now() + 10;
  const pid_t self = getpid();
  while (steady_now() < deadline) {
    std::vector<pid_t> children;
    const std::vector<ProcessInfo> processes = all_processes();
    // There is always this one, so they could not be read.
    if (processes.empty()) return false;
    for (const ProcessInfo& process : processes) {
      if (process.parent != self || spared(process.pid)) continue;
      children.push_back(process.pid);
      // A group named after our child is its own. Killing it whole also catches processes that keep forking.
      kill(-process.pid, SIGKILL);
      kill(process.pid, SIGKILL);
    }
    if (children.empty()) return true;
    for (const pid_t child : children) {
      int status = 0;
      rusage usage{};
      pid_t reaped = 0;
      // A traced child stays unreapable until its tracer dies, which may take another round.
      for (int tries = 0; tries < 50 && (reaped = wait4(child, &status, WNOHANG | __WALL, &usage)) == 0; ++tries) {
        sleep_for(0.0002);
      }
      if (reaped == child && on_reaped) on_reaped(child, status, usage);
    }
  }
  return false;
}

}  // namespace grinder
