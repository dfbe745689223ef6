#include "coordinator/api/fleet_json.hpp"

#include <cmath>

#include "coordinator/api/grind_json.hpp"
#include "schema/model/agent_spec.hpp"

namespace grinder {
namespace {

// `state` has only the four words that clients of the first release know.
std::string_view status_of(const AgentStatus& agent) {
  if (agent.is_only_busy) return "paused";
  return agent.state == AgentState::draining && agent.runs.empty() ? "drained" : name_of(agent.state);
}

}  // namespace

Json held_run_json(const HeldRun& run, Seconds steady_now) {
  return Json::object({{"grind", run.grind},
                       {"run", run.ticket.run},
                       {"variant", run.variant},
                       {"agent", run.agent_name},
                       {"seconds", std::round((steady_now - run.since) * 10) / 10}});
}

Json agent_json(const AgentStatus& agent, Seconds steady_now) {
  Json runs = Json::array();
  for (const HeldRun& run : agent.runs) runs.push(held_run_json(run, steady_now));
  Json benched_in = Json::array();
  for (const auto& [grind, variant, reason] : agent.benched_in)
    benched_in.push(Json::object({{"grind", grind}, {"variant", variant}, {"reason", text_or_null(reason)}}));
  Json json = to_json(agent.machine);
  json.set("abilities", abilities_of(agent.machine));
  json.erase("environment");
  json.set("slots", agent.slots).set("running", agent.runs.size()).set("state", name_of(agent.state));
  json.set("reason", text_or_null(agent.reason)).set("drained", agent.drained).set("pool", text_or_null(agent.pool));
  json.set("targets_only", agent.machine.targets_only)
      .set("runs", std::move(runs))
      .set("benched_in", std::move(benched_in));
  const std::optional<Departure>& left = agent.departure;
  json.set("status", status_of(agent)).set("cannot_run", agent.cannot_run);
  json.set("offline", left ? Json::object({{"since", iso_time(left->at)}, {"reason", left->reason}}) : Json());
  return json;
}

}  // namespace grinder
