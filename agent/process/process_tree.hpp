#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

// Processes as /proc shows them. It needs nothing newer than Linux 3.4.
namespace grinder {

struct ProcessInfo {
  pid_t pid = 0;
  pid_t parent = 0;
  char state = '?';
  std::string name;
};

// The path of a file about a process, or about one of its threads.
std::string proc_path(pid_t pid, std::string_view name);
std::string proc_path(pid_t pid, pid_t thread, std::string_view name);

// None if the process is gone.
std::vector<pid_t> threads_of(pid_t pid);
// The letter that ps shows, or '?' if the thread is gone. A process's state is that of the thread with its id.
char thread_state(pid_t pid, pid_t thread);
// The signals that the process has handlers for. Signal 1 is the lowest bit.
uint64_t caught_signals(pid_t pid);

std::vector<ProcessInfo> all_processes();

// Those that have not exited, parents first.
std::vector<ProcessInfo> descendants_of(pid_t ancestor);

using OnReaped = std::function<void(pid_t pid, int status, const rusage& usage)>;

// Kills and reaps this process's children, except those spared, until none is left. In a subreaper their orphans
// become its children in turn, so this ends the whole tree. Only unreaped children are signalled, and their ids
// cannot have passed to anyone else. False if some would not die within ten seconds.
bool sweep_children(const std::function<bool(pid_t)>& spared, const OnReaped& on_reaped);

}  // namespace grinder
