// Questions to the scheduler. Nothing here changes it.

#include <algorithm>

#include "coordinator/scheduling/scheduler.hpp"

namespace grinder {
namespace {

HeldRun describe(const ActiveGrind& active, const OpenRun& run) {
  return {active.record().id,
          {active.record().key, run.number, run.serial},
          active.spec().variants[run.variant].name,
          run.agent,
          active.roster().seats().at(run.agent).agent->machine.name,
          run.held_since};
}

// Agents start runs in order, so these are the ones that the agent has probably started.
void add_running(std::vector<HeldRun>& runs, const ActiveGrind& active, const Seat& seat) {
  int slots = active.roster().width(seat);
  for (auto number = seat.runs->held.begin(); number != seat.runs->held.end() && slots-- > 0; ++number)
    runs.push_back(describe(active, active.ledger().open_runs().at(*number)));
}

void add_benchings(std::vector<BenchedIn>& benchings, const ActiveGrind& active, const Seat& seat) {
  for (int variant = 0; variant < std::ssize(seat.shares); ++variant) {
    if (!is_benched(seat.shares[variant])) continue;
    benchings.push_back({active.record().id, active.spec().variants[variant].name,
                         seat.trouble->benched_for.contains(variant) ? seat.trouble->benched_for.at(variant) : ""});
  }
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
    for (const GrindId grind : agent.grinds) {
      const ActiveGrind& active = *grinds_.at(grind);
      add_running(status.runs, active, active.roster().seats().at(agent.id));
      add_benchings(status.benched_in, active, active.roster().seats().at(agent.id));
    }
    status.is_only_busy = agent.is_only_busy();
    if (agent.is_benched()) status.cannot_run.assign(agent.cannot_run.begin(), agent.cannot_run.end());
    status.departure = agent.departure;
    sort_oldest_first(status.runs);
    status.runs.resize(std::min<size_t>(status.runs.size(), agent.online ? agent.slots : 0));
    all.push_back(std::move(status));
  }
  return all;
}

std::vector<HeldRun> Scheduler::running(GrindId id) const {
  std::vector<HeldRun> runs;
  if (!is_active(id)) return runs;
  const ActiveGrind& active = *grinds_.at(id);
  for (const auto& [name, seat] : active.roster().seats()) add_running(runs, active, seat);
  sort_oldest_first(runs);
  return runs;
}

std::optional<HeldRun> Scheduler::held_run(GrindId id, RunNumber run) const {
  if (!is_active(id)) return std::nullopt;
  const ActiveGrind& active = *grinds_.at(id);
  const auto found = active.ledger().open_runs().find(run);
  if (found == active.ledger().open_runs().end() || found->second.state != RunState::held) return std::nullopt;
  return describe(active, found->second);
}

std::map<GrindId, const Spec*> Scheduler::work_of(const std::string& token) const {
  std::map<GrindId, const Spec*> specs;
  for (const auto& [id, agent] : agents_) {
    if (agent.credential.token != token) continue;
    for (const GrindId grind : agent.grinds) {
      const ActiveGrind& active = *grinds_.at(grind);
      if (!active.roster().seats().at(id).runs->held.empty()) specs[grind] = &active.spec();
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
    for (const auto& [id, active] : grinds_) status.more_agents += active->pools().agents_wanted(name);
  }
  for (const auto& [id, agent] : agents_) {
    if (agent.connected && all.contains(agent.credential.pool))
      all.at(agent.credential.pool).tokens.push_back(agent.credential.token);
  }
  return all;
}

QueueStatus Scheduler::queue() const {
  QueueStatus status{.queued_grinds = std::ssize(fetching_)};
  for (const auto& [id, active] : grinds_) {
    ++(active->record().started_at ? status.running_grinds : status.queued_grinds);
    status.waiting_runs += active->ledger().runs_waiting();
  }
  return status;
}

}  // namespace grinder
