#pragma once

#include <string>

#include "agent/process/stacks.hpp"

// A debugger shows only the runtime of a Go, Python or Java program. The runtime itself can print the program's stacks.
namespace grinder {

struct RuntimeDumps {
  std::string text;          // What could be fetched directly. The rest will be in the run's output.
  bool any_running = false;  // Some program was spinning, so its innermost function is a matter of chance.
  Seconds delay = 0;         // How long the output may take to arrive through the programs that pass it on.
};

// For a run that is about to be ended, since most programs exit after printing. `stacks` is from stacks_under.
// The run's shells are left stopped, so that no script goes on to its next command; TERM comes with CONT.
RuntimeDumps ask_runtimes_for_stacks(const Supervisor& supervisor, std::string_view stacks, const Debugging& debugging);

}  // namespace grinder
