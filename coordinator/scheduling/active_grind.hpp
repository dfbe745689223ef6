#pragma once

#include <map>
#include <vector>

#include "coordinator/scheduling/absences.hpp"
#include "coordinator/scheduling/allocator.hpp"
#include "coordinator/scheduling/retries.hpp"

namespace grinder {

// One unfinished grind. It decides when the grind starts, stops and ends, and owns the parts that decide the rest.
class ActiveGrind {
 public:
  // All that must outlast a restart is written to `changes`.
  ActiveGrind(SavedGrind saved, const StrategyMaker& make_strategy, const std::map<AgentId, Agent>& agents, Now now,
              Changes& changes);
  ActiveGrind(const ActiveGrind&) = delete;
  ActiveGrind& operator=(const ActiveGrind&) = delete;

  const GrindRecord& record() const { return journal_.record(); }
  const Spec& spec() const { return journal_.spec(); }
  bool ended() const { return record().ended_at.has_value(); }
  bool stopping() const { return journal_.stopping(); }
  Budget budget() const;

  const Roster& roster() const { return roster_; }
  const Ledger& ledger() const { return ledger_; }
  const Allocator& allocator() const { return allocator_; }
  AgentHealth& health() { return health_; }
  Retries& retries() { return retries_; }
  PoolRequests& pools() { return pools_; }
  Seat& seat_of(const Agent& agent) { return roster_.seats().at(agent.id); }

  // Gives the agent a seat if it may serve this grind, or updates the one that it has. True if it has one.
  bool admit(const Agent& agent);
  // The agent's next round of runs, now held by it; none if it may have none.
  std::vector<AssignedRun> take(Seat& seat, Now now);
  // Whether nobody but a benched agent could take its runs, so that such an agent's errors would cost nothing.
  bool depends_on_benched() const { return spec().each || roster_.present().available_agents == 0; }

  void cancel(Now now);
  // Applies what time and absence decide: leases, shares, stop rules and giving up.
  void review(Seconds lease, Now now);
  // Ends the grind if nothing is left to do, and otherwise says what it waits for. Call it last before a commit.
  void conclude(Now now);

 private:
  void take_back_from_silent(Seconds lease, Now now);
  std::string stop_rule_met(Now now) const;
  void close_all_waiting(bool retries_too, Now now);
  bool has_runs_to_issue() const;

  Journal journal_;
  StrategyFeed strategy_;
  Roster roster_;
  AgentHealth health_{journal_, roster_};
  Ledger ledger_;
  Retries retries_{journal_, roster_, ledger_, health_};
  Allocator allocator_{journal_, roster_, ledger_, health_};
  PoolRequests pools_{journal_, ledger_, health_};
  Absences absences_{journal_, roster_, ledger_, pools_};
  std::optional<Seconds> deadline_;
  std::optional<Seconds> cancel_deadline_;
};

}  // namespace grinder
