#pragma once

#include <map>
#include <set>
#include <vector>

#include "coordinator/scheduling/seat.hpp"
#include "coordinator/scheduling/strategy.hpp"

namespace grinder {

// The account of one unfinished grind: which runs exist, who holds them, and which are still to be handed out.
// Every run that gets a number is settled exactly once. All that must outlast a restart is written to `changes`.
class Ledger {
 public:
  Ledger(SavedGrind saved, const StrategyMaker& make_strategy, const std::map<AgentId, Agent>& agents, Now now,
         Changes& changes);

  const GrindRecord& record() const { return record_; }
  const Spec& spec() const { return spec_; }
  const std::map<AgentId, Seat>& seats() const { return seats_; }
  Seat& seat_of(const Agent& agent) { return seats_.at(agent.id); }
  bool ended() const { return record_.ended_at.has_value(); }
  bool stopping() const { return record_.cancelling || !record_.stopped_by.empty(); }
  Budget budget() const;
  // The runs that it has probably started.
  std::vector<const OpenRun*> running_on(const Seat& seat) const;

  // Gives the agent a seat if it may serve this grind, or updates the one it has. True if it has one.
  bool admit(const Agent& agent, Now now);

  const std::map<RunNumber, OpenRun>& open_runs() const { return open_; }
  int64_t runs_waiting() const;

  // (ledger_bench.cpp) The seats whose errors other agents do not have.
  std::vector<const Seat*> faulty_seats() const;
  // Nobody else could take its runs, so its errors would cost nothing.
  bool depends_on_benched() const { return spec_.each || available_agents_ == 0; }
  // Gives its barred shares one more chance now.
  void reinstate(const Agent& agent);

  // (ledger_pools.cpp) The pool must outlive the ledger.
  void offer(const std::string& name, const PoolOffer& pool);
  // How many more of the pool's agents it could keep busy.
  int64_t demand_for(const std::string& pool) const;

  // The agent's next round of runs, now held by it; none if it may have none. (ledger_handout.cpp)
  std::vector<AssignedRun> take(Seat& seat, Now now);
  // How many rounds the agent may take before the next agent has its turn.
  int64_t rounds_in_a_row(const Seat& seat) const;

  // False if the ticket is not the current one, in which case the report is left alone. (ledger_results.cpp)
  bool accept(const Agent& agent, AttemptReport& report, Now now);
  // Then its report is not even a late one.
  bool was_given_to_another(const Agent& agent, const Ticket& ticket) const;
  // Brings the account in line with what an agent that has just connected says it holds.
  void reconcile(const Agent& agent, const std::set<Ticket>& held, bool restarted, Now now);

  // Applies what time and absence decide: shares, leases, stop rules, giving up. (ledger_review.cpp)
  void review(Seconds lease, Now now);
  void cancel(Now now);
  // Ends the grind if nothing is left to do, and otherwise says what it is waiting for.
  void conclude(Now now);

  // Completes `changes` with what is written once for a commit, not once for a run. (ledger_changes.cpp)
  void write_changes();

 private:
  int variants() const { return static_cast<int>(spec_.variants.size()); }
  bool is_search() const { return spec_.search.chooses_runs(); }
  bool is_fit(const Seat& seat, int variant) const;
  bool usable(const Seat& seat, int variant) const;
  int64_t remaining(int variant) const;
  bool has_runs_to_issue() const;
  Seconds absence(const Seat& seat, Now now) const;
  bool is_gone(const Seat& seat, int variant, Now now) const;
  std::set<RunNumber>& queue_of(const OpenRun& run);
  std::string for_variant(int variant) const;

  Seat& add_seat(const Agent& agent, Now now);
  void set_share(Seat& seat, int variant, const Share& share);
  void add_taken(Seat& seat, int variant, int64_t count);
  void save() { record_changed_ = true; }
  void save(OpenRun& run);
  void save_share(Seat& seat, int variant);
  void save_in_batch(OpenRun& run, Seat& seat);
  void unsave(OpenRun& run);
  void note_changed(Seat& seat);
  void warn(const std::string& topic, std::string text);

  // The life of a run: issue, then hold and release any number of times, then settle.
  OpenRun& issue(int variant, int64_t round);
  void hold(OpenRun& run, Seat& seat, Now now);
  void release(OpenRun& run, Seat& seat, Now now);
  void enqueue(OpenRun& run, RunState state, Now now);
  void dequeue(const OpenRun& run);
  void settle(OpenRun& run, RunResult&& result, int serial, Now now);
  void settle_unreported(OpenRun& run, Outcome outcome, const std::string& reason, Now now);

  int width(const Seat& seat) const;
  bool has_room(const Seat& seat) const;
  bool within_share(const Seat& seat, int variant) const;
  bool may_take(const Seat& seat, const OpenRun& run) const;
  bool has_untried_agent(const OpenRun& run) const;
  int64_t weight_of(const Seat& seat, const OpenRun& run) const;
  void take_waiting(Seat& seat, std::vector<AssignedRun>& taken, Now now);
  void take_fresh(Seat& seat, std::vector<AssignedRun>& taken, Now now);
  AssignedRun hand_out(OpenRun& run, Seat& seat, Now now);

  void on_result(Seat& seat, OpenRun& run, RunResult&& result, Now now);
  void note_usability(Seat& seat, const OpenRun& run, const RunResult& result);
  void lose(OpenRun& run, const std::string& reason, RunState state, Now now);
  void take_back(Seat& seat, const std::vector<RunNumber>& runs, const std::string& reason, Now now);
  void recover(OpenRun& run, Seat& seat, Now now);

  bool is_faulty(const Seat& seat) const;
  void probe_benched(Seconds lease, Now now);
  bool awaits_pool() const;
  std::string why_waiting_for_pool() const;

  void deal_shares(Now now);
  int64_t deal_shares_of(int variant);
  void feed_strategy();
  void apply_stop_rules(Now now);
  void close_waiting(std::set<RunNumber> queue, std::optional<int> variant, bool retries_too, Now now);
  void review_pinned(Seat& seat, int variant, Now now);
  void review_variant(int variant, Now now);
  void write_off(int variant, int64_t unissued, const Seat* seat, const std::string& reason, Now now);
  std::string why_waiting() const;

  GrindRecord record_;
  Spec spec_;
  Changes& changes_;
  bool record_changed_ = false;
  std::vector<Seat*> changed_seats_;
  std::map<RunNumber, int64_t> batch_sizes_;  // The runs that each batch still stands for.
  Tally tally_;
  std::unique_ptr<Strategy> strategy_;
  std::map<RunNumber, Observation> unobserved_;
  std::map<AgentId, Seat> seats_;
  std::map<RunNumber, OpenRun> open_;
  std::set<RunNumber> waiting_;    // Open runs that any agent may take.
  std::vector<int64_t> owed_;      // By variant, over all seats.
  std::vector<int64_t> returned_;  // By variant: waiting runs that never started, and so are part of the shares again.
  int64_t held_rounds_ = 0;
  int64_t online_slots_ = 0;
  int64_t online_agents_ = 0;     // Those that take runs, or will once another job is done.
  int64_t available_agents_ = 0;  // Those that take runs now.
  std::set<AgentId> barred_;      // From some variant.
  std::map<std::string, const PoolOffer*> pools_;
  Seconds opened_at_;
  std::optional<Seconds> deadline_;
  std::optional<Seconds> cancel_deadline_;
};

}  // namespace grinder
