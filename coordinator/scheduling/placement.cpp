// Which agents and pools a spec could run on, asked before its grind exists.
#include <fmt/core.h>

#include <algorithm>

#include "coordinator/scheduling/scheduler.hpp"
#include "schema/base/error.hpp"
#include "schema/model/agent_spec.hpp"

namespace grinder {

std::vector<AgentStatus> Scheduler::matching(const Spec& spec, const AgentId& owner) const {
  const Strings needed = abilities_needed(spec);
  std::vector<AgentStatus> found;
  for (const auto& [id, agent] : agents_) {
    if (agent.is_wanted_by(spec, owner) && abilities_lacking(needed, agent.machine).empty())
      found.push_back({agent.machine, agent.slots, agent.state()});
  }
  return found;
}

std::map<std::string, Strings> Scheduler::lacking_abilities(const Spec& spec, const AgentId& owner) const {
  const Strings needed = abilities_needed(spec);
  std::map<std::string, Strings> found;
  for (const auto& [id, agent] : agents_) {
    Strings lacking = agent.is_wanted_by(spec, owner) ? abilities_lacking(needed, agent.machine) : Strings();
    if (!lacking.empty()) found[agent.machine.name] = std::move(lacking);
  }
  return found;
}

Strings Scheduler::matching_pools(const Spec& spec) const {
  Strings names;
  for (const auto& [name, pool] : pools_) {
    if (spec.may_run_on(pool.machine)) names.push_back(name);
  }
  return names;
}

void Scheduler::check_placement(const Spec& spec, const AgentId& owner) const {
  if (!owner.empty() && !agents_.contains(owner)) throw Unplaceable("the local agent is not connected");
  const std::vector<AgentStatus> candidates = matching(spec, owner);
  const int64_t matches = std::ssize(candidates);
  const bool may_wait = owner.empty() && (spec.queue || !matching_pools(spec).empty());
  for (const Variant& variant : spec.variants) {
    const auto has_tool = [&](const AgentStatus& agent) { return variant.finds_its_tool_on(agent.machine); };
    if (matches == 0 || may_wait || std::any_of(candidates.begin(), candidates.end(), has_tool)) continue;
    throw Unplaceable(fmt::format("variant {} needs valgrind for {}, and {} it in its PATH", variant.name, variant.tool,
                                  owner.empty() ? "no matching agent has" : "this machine does not have"));
  }
  if (spec.each && matches * spec.runs * static_cast<int64_t>(spec.variants.size()) > max_runs) {
    throw BadInput("runs", fmt::format("the limit is {} runs on all agents together", with_commas(max_runs)));
  }
  if (matches > 0 || may_wait) return;
  if (const auto lacking = lacking_abilities(spec, owner); !lacking.empty())
    throw Unplaceable("no matching agent can run it; " + unable_agents_text(lacking));
  throw Unplaceable(why_nothing_matches(spec, owner));
}

std::string Scheduler::why_nothing_matches(const Spec& spec, const AgentId& owner) const {
  std::set<std::string> labels;
  Strings names;
  Strings restricted;
  for (const auto& [name, pool] : pools_) labels.insert(pool.machine.labels.begin(), pool.machine.labels.end());
  for (const auto& [id, agent] : agents_) {
    if (!agent.serves(owner) || agent.is_pooled()) continue;
    const Machine& machine = agent.machine;
    if (spec.placement.matches(machine)) restricted.push_back(machine.name);
    names.push_back(machine.name);
    for (const Strings* list : {&machine.labels, &machine.aliases}) {
      for (const std::string& label : *list) labels.insert(quote_label(label));
    }
  }
  if (!restricted.empty())
    return "the agents that match run only saved targets, unchanged: " + list_some(restricted, 5);
  if (names.empty() && pools_.empty())
    return "no agent has joined yet. Start grinder-agent, or use --queue to wait for one";
  return fmt::format(
      "no agent matches {}. Labels: {}. Agents: {}{}", spec.on,
      labels.empty() ? "none" : list_some({labels.begin(), labels.end()}, 100),
      names.empty() ? "none" : list_some(names, 30),
      owner.empty() ? ". Use --queue to wait for one" : ". A local grind runs here only; use --server for a farm");
}

}  // namespace grinder
