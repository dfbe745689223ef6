#pragma once

#include <map>
#include <set>
#include <vector>

#include "coordinator/scheduling/roster.hpp"

namespace grinder {

// The account of one grind's runs: which exist, who holds them, and which wait. Every run that gets a number is settled
// exactly once. A run is issued, then held and released any number of times, and then settled.
class Ledger {
 public:
  Ledger(Journal& journal, Roster& roster, StrategyFeed& strategy, SavedGrind& saved,
         const std::map<AgentId, Agent>& agents, Now now);

  const Tally& tally() const { return tally_; }
  const std::map<RunNumber, OpenRun>& open_runs() const { return open_; }
  OpenRun& run(RunNumber number) { return open_.at(number); }
  // Null if the run is not open.
  OpenRun* find(RunNumber number);
  // The open runs that wait for this agent alone or, if it is null, for any agent.
  const std::set<RunNumber>& waiting_for(const Seat* seat) const {
    return seat != nullptr ? seat->runs->waiting : waiting_;
  }
  // The runs of a variant that have never started, and that no agent holds.
  int64_t remaining(int variant) const;
  // The runs of all variants that no agent holds, with or without a number.
  int64_t runs_waiting() const;
  int64_t held_rounds() const { return held_rounds_; }

  OpenRun& issue(int variant, int64_t round);
  void dequeue(const OpenRun& run);
  // The run must be newly issued, or just dequeued.
  AssignedRun hand_out(OpenRun& run, Seat& seat, Now now);
  // Undoes a hand-out that the agent has answered. The run must then be enqueued or settled.
  void release(OpenRun& run, Seat& seat, Now now);
  // Holds a waiting run again, for the agent that turns out to have it still.
  void restore(OpenRun& run, Seat& seat, Now now);
  // Lets the run wait for an agent, or settles it as cancelled if the grind wants no more of its kind.
  void enqueue(OpenRun& run, RunState state, Now now);
  void settle(OpenRun& run, RunResult&& result, int serial, Now now);
  void settle_unreported(OpenRun& run, Outcome outcome, const std::string& reason, Now now);
  // Settles the runs of `waiting_for(seat)`, of one variant or of all. Those that have started once are left to be
  // tried again, unless `retries_too`.
  void close_waiting(const Seat* seat, std::optional<int> variant, bool retries_too, Now now);

 private:
  std::set<RunNumber>& queue_of(const OpenRun& run);
  int64_t weight_of(const Seat& seat, const OpenRun& run) const;
  void hold(OpenRun& run, Seat& seat, Now now);

  Journal& journal_;
  const Spec& spec_ = journal_.spec();
  Roster& roster_;
  StrategyFeed& strategy_;
  Tally tally_;
  std::map<RunNumber, OpenRun> open_;
  std::set<RunNumber> waiting_;
  std::vector<int64_t> returned_;  // By variant: waiting runs that never started, and so are part of the shares again.
  int64_t held_rounds_ = 0;
};

}  // namespace grinder
