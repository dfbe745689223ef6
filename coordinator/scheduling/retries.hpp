#pragma once

#include <set>

#include "coordinator/scheduling/agent_health.hpp"
#include "coordinator/scheduling/ledger.hpp"

namespace grinder {

// Decides whether a run is settled or tried again, when its attempt ends or its agent no longer has it.
class Retries {
 public:
  Retries(Journal& journal, Roster& roster, Ledger& ledger, AgentHealth& health)
      : journal_(journal), roster_(roster), ledger_(ledger), health_(health) {}

  // False if the ticket is not the current one, in which case the report is left alone.
  bool accept(const Agent& agent, AttemptReport& report, Now now);
  // If the ticket went to another agent, a report with it is not even a late one.
  bool was_given_to_another(const Agent& agent, const Ticket& ticket) const;
  // Brings the ledger in line with what an agent that has just connected says it holds.
  void reconcile(const Agent& agent, const std::set<Ticket>& held, bool restarted, Now now);
  // Takes all runs back from an agent that has gone silent.
  void take_back_all(Seat& seat, Now now);

 private:
  void on_result(Seat& seat, OpenRun& run, RunResult&& result, Now now);
  void lose(OpenRun& run, const std::string& reason, RunState state, Now now);
  void take_back(Seat& seat, const std::vector<RunNumber>& runs, const std::string& reason, Now now);

  Journal& journal_;
  Roster& roster_;
  Ledger& ledger_;
  AgentHealth& health_;
};

}  // namespace grinder
