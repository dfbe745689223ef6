#pragma once

#include <vector>

#include "coordinator/scheduling/agent_health.hpp"
#include "coordinator/scheduling/ledger.hpp"

namespace grinder {

// Chooses where a grind's runs go: it deals each agent a share, and picks the runs that an agent gets next.
class Allocator {
 public:
  Allocator(Journal& journal, Roster& roster, Ledger& ledger, const AgentHealth& health)
      : journal_(journal), roster_(roster), ledger_(ledger), health_(health) {}

  // Sets runs aside for the agents that are present. True the first time that it does.
  bool deal_shares();
  // The agent's next round of runs, now held by it; none if it may have none.
  std::vector<AssignedRun> take(Seat& seat, Now now);
  // How many rounds the agent may take before the next agent has its turn.
  int64_t rounds_in_a_row(const Seat& seat) const;

 private:
  int64_t deal_shares_of(int variant);
  bool has_room(const Seat& seat) const;
  bool within_share(const Seat& seat, int variant) const;
  bool may_take(const Seat& seat, const OpenRun& run) const;
  void take_waiting(Seat& seat, std::vector<AssignedRun>& taken, Now now);
  void take_fresh(Seat& seat, std::vector<AssignedRun>& taken, Now now);

  Journal& journal_;
  const Spec& spec_ = journal_.spec();
  Roster& roster_;
  Ledger& ledger_;
  const AgentHealth& health_;
};

}  // namespace grinder
