#pragma once

#include <set>
#include <vector>

#include "coordinator/scheduling/roster.hpp"

namespace grinder {

// Judges which agents of one grind are at fault rather than the test, benches them, and gives them another chance.
// Only runs without a verdict count against an agent. A machine on which the test fails is what users are looking for.
class AgentHealth {
 public:
  AgentHealth(Journal& journal, Roster& roster);

  // Call it for each result, before the run is marked as having erred on this agent.
  void note_result(Seat& seat, const OpenRun& run, const RunResult& result);

  bool any_benched() const { return !benched_.empty(); }
  // The seats whose errors other agents do not have.
  std::vector<const Seat*> seats_at_fault() const;
  // Whether some agent is available on which the run has not erred yet.
  bool has_untried_agent(const OpenRun& run) const;

  // Gives an agent that is benched in this grind one more run.
  void reinstate(Seat& seat);
  // Reinstates the agents whose wait is over.
  void probe_benched(const Tally& so_far, Seconds lease, Now now);

 private:
  void note_intermittent_error(Seat& seat, int variant, const RunResult& result);
  bool is_at_fault(const Seat& seat) const;

  Journal& journal_;
  Roster& roster_;
  std::set<AgentId> benched_;  // For at least one variant.
};

}  // namespace grinder
