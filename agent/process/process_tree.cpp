#include "agent/process/process_tree.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <map>

#include "schema/base/clock.hpp"
#include "schema/base/files.hpp"

namespace grinder {
namespace {

// "PID (NAME) STATE PARENT ...", where the name may hold anything, parentheses too.
std::optional<ProcessInfo> read_stat_file(pid_t pid, const std::string& path) {
  const std::string stat = try_read_file(path, 512).value_or("");
  const size_t open = stat.find('(');
  const size_t close = stat.rfind(')');
  if (close == std::string::npos) return std::nullopt;
  const auto fields = split(std::string_view(stat).substr(close), ' ');
  if (fields.size() < 3 || fields[1].empty()) return std::nullopt;
  return ProcessInfo{pid, static_cast<pid_t>(to_integer(fields[2]).value_or(0)), fields[1][0],
                     stat.substr(open + 1, close - open - 1)};
}

std::vector<pid_t> ids_in(const std::string& directory) {
  std::vector<pid_t> ids;
  for (const std::string& entry : try_list_directory(directory).value_or(Strings())) {
    if (const auto id = to_integer(entry)) ids.push_back(static_cast<pid_t>(*id));
  }
  return ids;
}

}  // namespace

std::string proc_path(pid_t pid, std::string_view name) {
  return "/proc/" + std::to_string(pid) + "/" + std::string(name);
}

std::string proc_path(pid_t pid, pid_t thread, std::string_view name) {
  return proc_path(pid, "task/" + std::to_string(thread) + "/" + std::string(name));
}

std::vector<pid_t> threads_of(pid_t pid) {
  return ids_in(proc_path(pid, "task"));
}

char thread_state(pid_t pid, pid_t thread) {
  return read_stat_file(thread, proc_path(pid, thread, "stat")).value_or(ProcessInfo()).state;
}

uint64_t caught_signals(pid_t pid) {
  constexpr std::string_view field = "\nSigCgt:";
  const std::string status = try_read_file(proc_path(pid, "status")).value_or("");
  const size_t at = status.find(field);
  return at == std::string::npos ? 0 : std::strtoull(&status[at + field.size()], nullptr, 16);
}

std::vector<ProcessInfo> all_processes() {
  std::vector<ProcessInfo> processes;
  for (const pid_t pid : ids_in("/proc")) {
    if (auto process = read_stat_file(pid, proc_path(pid, "stat"))) processes.push_back(std::move(*process));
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
