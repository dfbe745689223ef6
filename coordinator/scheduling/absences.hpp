#pragma once

#include "coordinator/scheduling/pool_requests.hpp"

namespace grinder {

// Runs that no agent is there for: it says what they wait for, and gives them up once the wait has been long enough.
// Runs that are given up end as errors, so that the grind cannot pass without them.
class Absences {
 public:
  Absences(Journal& journal, Roster& roster, Ledger& ledger, const PoolRequests& pools)
      : journal_(journal), roster_(roster), ledger_(ledger), pools_(pools) {}

  // Where each agent has its own runs, gives up the variants for which nobody was dealt any.
  void give_up_undealt(Now now);
  void review(Now now);
  // Empty while the grind is being worked on.
  std::string why_waiting() const;

 private:
  void review_own_runs(Seat& seat, int variant, Now now);
  void review_common_runs(int variant, Now now);
  void write_off(int variant, int64_t unissued, const Seat* seat, const std::string& reason, Now now);

  Journal& journal_;
  const Spec& spec_ = journal_.spec();
  Roster& roster_;
  Ledger& ledger_;
  const PoolRequests& pools_;
};

}  // namespace grinder
