#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

// Processes as /proc shows them. It needs nothing newer than Linux 3.4.
namespace grinder {

struct ProcessInfo {
  pid_t pid = 0;
  pid_t parent = 0;
  char state = '?';
  std::string name;
};

std::vector<ProcessInfo> all_processes();

// Those that have not exited, parents first.
std::vector<ProcessInfo> descendants_of(pid_t ancestor);

using OnReaped = std::function<void(pid_t pid, int status, const rusage& usage)>;

// Kills and reaps this process's children, except those spared, until none is left. In a subreaper their orphans
// become its children in turn, so this ends the whole tree. Only unreaped children are signalled, and their ids
// cannot have passed to anyone else. False if some would not die within ten seconds.
bool sweep_children(const std::function<bool(pid_t)>& spared, const OnReaped& on_reaped);

}  // namespace grinder
