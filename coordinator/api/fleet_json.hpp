#pragma once

#include "coordinator/scheduling/scheduler.hpp"

namespace grinder {

// The HeldRun and Agent of schema/openapi.json.
Json held_run_json(const HeldRun& run, Seconds steady_now);
Json agent_json(const AgentStatus& agent, Seconds steady_now);

}  // namespace grinder
