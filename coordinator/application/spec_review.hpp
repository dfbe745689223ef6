#pragma once

#include <vector>

#include "coordinator/analysis/grind_facts.hpp"
#include "coordinator/scheduling/scheduler.hpp"

// What is wrong or doubtful about a well-formed spec, before anything is run. No I/O.
namespace grinder {

// Throws BadInput if it cannot work.
void check_runnable(const Spec& spec);

Strings submission_warnings(const Spec& spec, const std::vector<AgentStatus>& matching);

// For a rerun that will reach no machine on which its investigation has seen a failure.
std::optional<std::string> pointless_rerun_warning(const std::vector<GrindFacts>& investigation,
                                                   const std::vector<Machine>& matching);

// For a rerun that asks for agents, some of which cannot take its runs now.
std::optional<std::string> absent_agents_warning(const Strings& wanted, const std::vector<AgentStatus>& matching);

// An expression for these agents alone; within `on`, if that is given.
std::string on_agents(const Strings& names, const std::string& on);

}  // namespace grinder
