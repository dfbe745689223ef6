#pragma once

#include <string>

#include "agent/runner/context.hpp"

namespace grinder {

struct ReplayRequest {
  int64_t grind = 0;
  RunNumber run = 0;
  bool shell = false;  // Open a shell where the run would start, instead of starting it.
};

// Runs one stored run again with its output on this terminal, and stores nothing. `here` describes this machine.
// Returns 0 for a pass, 1 for a failure, 130 if interrupted and otherwise 3.
int replay(const AgentContext& here, const ReplayRequest& request);

}  // namespace grinder
