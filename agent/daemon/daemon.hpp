#pragma once

#include <string>

#include "agent/daemon/options.hpp"
#include "agent/daemon/work_directory.hpp"
#include "agent/runner/context.hpp"

namespace grinder {

// Serves the coordinator until told to stop, and returns the exit code.
// With a `private_key` it is a local command's agent: it writes a line to stdout once it has joined, and stops when
// its stdin ends, which is when the command has died.
int run_daemon(const AgentContext& agent, const AgentOptions& options, WorkDirectory& work_directory);

}  // namespace grinder
