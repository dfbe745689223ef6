#pragma once

#include "coordinator/scheduling/scheduler.hpp"

namespace grinder {

// The AgentState, HeldRun and Agent of schema/openapi.json.
std::string_view name_of(AgentState state);
Json held_run_json(const HeldRun& run, Seconds steady_now);
Json agent_json(const AgentStatus& agent, Seconds steady_now);

}  // namespace grinder
