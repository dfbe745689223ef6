#pragma once

#include <string>

#include "agent/process/execution.hpp"

namespace grinder {

// What the agent's debuggers need.
struct Debugging {
  Environment environment;
  const Interrupt* interrupt = nullptr;
  std::string vgdb_prefix;  // If the run is under Valgrind.
};

// The stacks of everything under a supervisor, each under a line "== process PID (parent PID): COMMAND".
// Each comes from the best tool that works, and from /proc if none does.
std::string stacks_under(const Supervisor& supervisor, const Debugging& debugging);

// The Java threads of a JVM, from the jcmd of its own JDK wherever that lies. Empty if there is none that works.
std::string java_stacks_of(pid_t pid, const Debugging& debugging);

// Under a line "== core FILE: PROGRAM". Empty if no debugger can read it.
std::string backtrace_of_core(const std::string& core, const std::string& program, const Debugging& debugging);

}  // namespace grinder
