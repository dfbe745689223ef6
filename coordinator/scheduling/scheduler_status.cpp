// Questions to the scheduler. Nothing here changes it.

#include <algorithm>

#include "coordinator/scheduling/scheduler.hpp"

namespace grinder {
namespace {

HeldRun describe(const Ledger& ledger, const OpenRun& run) {
  return {
      ledger.record().id, {ledger.record().key, run.number, run.serial},    ledger.spec().variants[run.variant].name,
      run.agent,          ledger.seats().at(run.agent).agent->machine.name, run.held_since};
}

void sort_oldest_first(std::vector<HeldRun>& runs) {
  std::stable_sort(runs.begin(), runs.end(), [](const HeldRun& a, const HeldRun& b) { return a.since < b.since; });
}

}  // namespace

std::vector<AgentStatus> Scheduler::agents() const {
  std::vector<AgentStatus> all;
  for (const auto& [id, agent] : agents_) {
    if (agent.is_private || (agent.is_pooled() && !agent.online)) continue;
    AgentStatus status{agent.machine,  agent.slots,    agent.state(),
                       agent.reason(), agent.draining, agent.credential.pool};
    for (const auto& [grind, place] : agent.line.places()) {
      const Ledger& ledger = *place.ledger;
      for (const OpenRun* run : ledger.running_on(*place.seat)) status.runs.push_back(describe(ledger, *run));
      const std::vector<Share>& shares = place.seat->shares;
      for (size_t variant = 0; variant < shares.size(); ++variant) {
        if (is_barred(shares[variant])) status.benched_in.emplace_back(grind, ledger.spec().variants[variant].name);
      }
    }
    sort_oldest_first(status.runs);
    status.runs.resize(std::min<size_t>(status.runs.size(), agent.online ? agent.slots : 0));
    all.push_back(std::move(status));
  }
  return all;
}

std::vector<AgentStatus> Scheduler::matching(const Spec& spec, const AgentId& owner) const {
  std::vector<AgentStatus> found;
  for (const auto& [id, agent] : agents_) {
    if (agent.serves(owner) && (agent.online || !agent.is_pooled()) && spec.may_run_on(agent.machine))
      found.push_back({agent.machine, agent.slots, agent.state()});
  }
  return found;
}

std::vector<HeldRun> Scheduler::running(GrindId id) const {
  std::vector<HeldRun> runs;
  if (!is_active(id)) return runs;
  const Ledger& ledger = *ledgers_.at(id);
  for (const auto& [name, seat] : ledger.seats()) {
    for (const OpenRun* run : ledger.running_on(seat)) runs.push_back(describe(ledger, *run));
  }
  sort_oldest_first(runs);
  return runs;
}

std::optional<HeldRun> Scheduler::held_run(GrindId id, RunNumber run) const {
  if (!is_active(id)) return std::nullopt;
  const Ledger& ledger = *ledgers_.at(id);
  const auto found = ledger.open_runs().find(run);
  if (found == ledger.open_runs().end() || found->second.state != RunState::held) return std::nullopt;
  return describe(ledger, found->second);
}

std::map<GrindId, const Spec*> Scheduler::work_of(const std::string& token) const {
  std::map<GrindId, const Spec*> specs;
  for (const auto& [id, agent] : agents_) {
    if (agent.credential.token != token) continue;
    for (const GrindId grind : agent.grinds) {
      const Ledger& ledger = *ledgers_.at(grind);
      if (!ledger.seats().at(id).held.empty()) specs[grind] = &ledger.spec();
    }
  }
  return specs;
}

bool Scheduler::holds(const std::string& token, GrindKey grind, RunNumber run) const {
  const std::optional<HeldRun> held = ids_by_key_.contains(grind) ? held_run(ids_by_key_.at(grind), run) : std::nullopt;
  return held && agents_.at(held->agent).credential.token == token;
}

bool Scheduler::joined_with(const std::string& token, const std::string& name) const {
  return agents_.contains(name) && agents_.at(name).credential.token == token;
}

std::map<std::string, PoolStatus> Scheduler::pools() const {
  std::map<std::string, PoolStatus> all;
  for (const auto& [name, offer] : pools_) {
    PoolStatus& status = all[name] = {offer};
    for (const auto& [id, ledger] : ledgers_) status.more_agents += ledger->demand_for(name);
  }
  for (const auto& [id, agent] : agents_) {
    if (agent.connected && all.contains(agent.credential.pool))
      all.at(agent.credential.pool).tokens.push_back(agent.credential.token);
  }
  return all;
}

Strings Scheduler::matching_pools(const Spec& spec) const {
  Strings names;
  for (const auto& [name, pool] : pools_) {
    if (spec.may_run_on(pool.machine)) names.push_back(name);
  }
  return names;
}

QueueStatus Scheduler::queue() const {
  QueueStatus status;
  for (const auto& [id, ledger] : ledgers_) {
    ++(ledger->record().started_at ? status.running_grinds : status.queued_grinds);
    status.waiting_runs += ledger->runs_waiting();
  }
  return status;
}

}  // namespace grinder
