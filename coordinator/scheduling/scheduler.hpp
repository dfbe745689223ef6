#pragma once

#include <map>
#include <memory>
#include <set>
#include <stdexcept>
#include <vector>

#include "coordinator/scheduling/active_grind.hpp"

namespace grinder {

// No known agent could run the grind.
class Unplaceable : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

// The messages may be sent only once the changes are on disk.
struct Effects {
  Changes changes;
  std::vector<std::pair<AgentId, CoordinatorMessage>> messages;
  std::vector<GrindId> ended;
};

struct HeldRun {
  GrindId grind = 0;
  Ticket ticket;
  std::string variant;
  AgentId agent;
  std::string agent_name;
  Seconds since = 0;
};

struct BenchedIn {
  GrindId grind = 0;
  std::string variant;
  std::string reason;  // Of the run that benched it. A restart forgets it.
};

struct AgentStatus {
  Machine machine;
  int slots = 0;
  AgentState state = AgentState::offline;
  // Not set by `matching`.
  std::string reason;
  bool drained = false;
  std::string pool;
  std::vector<HeldRun> runs;
  std::vector<BenchedIn> benched_in;
  bool is_only_busy = false;
  Strings cannot_run;  // The tests for which it is benched altogether.
  std::optional<Departure> departure;
};

struct PoolStatus {
  PoolOffer offer;
  int64_t more_agents = 0;
  Strings tokens;  // Of its agents that are connected.
};

struct QueueStatus {
  int64_t queued_grinds = 0;
  int64_t running_grinds = 0;
  int64_t waiting_runs = 0;
};

using PoolOffers = std::map<std::string, PoolOffer>;

AgentId agent_id(const Hello& hello, const Credential& credential);
AgentId private_agent_id(const std::string& key);

// Who runs what next. It does no I/O and reads no clock: events come in with the time, and effects go out.
class Scheduler {
 public:
  // `lease` is how long an absent agent keeps its runs.
  Scheduler(SavedState saved, StrategyMaker make_strategy, Seconds lease, Now now, PoolOffers pools = {});
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  // `owner` is the private agent that alone may serve the grind, if any. Throws Unplaceable or BadInput.
  GrindId submit(NewGrind grind, GrindKey key, const AgentId& owner, Now now);
  void cancel(GrindId id, Now now);
  void cancel_local_grinds(Now now);

  // (fetching_grinds.cpp) A grind that is submitted while its spec is `fetching` waits for one of these. Neither does
  // anything if it has been cancelled meanwhile.
  void on_fetched(NewGrind pinned, Now now);
  void on_fetch_failed(GrindId id, const std::string& problem, Now now);
  std::vector<GrindId> fetching_grinds() const;

  // Why this agent cannot join now, or nothing.
  std::optional<std::string> objection_to(const Hello& hello, const Credential& credential) const;
  void on_hello(const Hello& hello, const Credential& credential, Now now);
  void on_pause(const AgentId& id, const Pause& pause, Now now);
  void on_reports(const AgentId& id, Reports reports, Now now);
  void on_disconnect(const AgentId& id, const std::string& reason, Now now);
  void on_goodbye(const AgentId& id, Now now);
  // For every agent with this name. False if there is none. Resuming also lets it off the bench.
  bool set_draining(const std::string& name, bool draining, Now now);
  void set_pool_report(const std::string& pool, int64_t jobs, const std::string& problem);

  // Acts on the events so far and on the passing of time. While any grind is active, call it every `tick`.
  Effects advance(Now now);
  static constexpr Seconds tick = 0.1;

  // For something else that is numbered among the grinds.
  GrindId take_number() { return ++last_grind_; }

  bool has_active_grinds() const { return !grinds_.empty() || !fetching_.empty(); }
  bool is_active(GrindId id) const { return grinds_.contains(id); }
  bool is_unfinished(GrindId id) const { return is_active(id) || fetching_.contains(id); }

  // (scheduler_status.cpp)
  std::vector<AgentStatus> agents() const;
  // Those that have probably started: agents start runs in order, and hold more than they can run at once.
  std::vector<HeldRun> running(GrindId id) const;
  std::optional<HeldRun> held_run(GrindId id, RunNumber run) const;
  // The specs of the grinds that agents with this token hold runs of.
  std::map<GrindId, const Spec*> work_of(const std::string& token) const;
  bool holds(const std::string& token, GrindKey grind, RunNumber run) const;
  bool joined_with(const std::string& token, const std::string& name) const;
  std::map<std::string, PoolStatus> pools() const;
  QueueStatus queue() const;

  // (placement.cpp) Throws what `submit` would.
  void check_placement(const Spec& spec, const AgentId& owner) const;
  // The known agents that the spec could run on.
  std::vector<AgentStatus> matching(const Spec& spec, const AgentId& owner) const;
  Strings matching_pools(const Spec& spec) const;
  // By name, the agents that would match but for the abilities listed.
  std::map<std::string, Strings> lacking_abilities(const Spec& spec, const AgentId& owner) const;

 private:
  struct Receipt {
    int64_t sequence = 0;
    std::set<GrindId> grinds;
  };

  ActiveGrind& activate(SavedGrind saved, Now now);
  GrindRecord hold_while_fetching(GrindRecord record);
  void end_unfetched(GrindId id, GrindState state, Now now);
  // False if the agent has no seat in the grind.
  bool seat(Agent& agent, ActiveGrind& active, Now now);
  ActiveGrind* grind_with_key(GrindKey key);
  std::string why_nothing_matches(const Spec& spec, const AgentId& owner) const;
  void send_stop(const ActiveGrind& active);
  void forget_departed_agents(Now now);
  void begin_rest(Agent& agent, Now now);
  void note_faults(ActiveGrind& active, Now now);
  void retire(GrindId id);
  void acknowledge();
  void touch_next_in_turn();
  void dispatch(Now now);

  StrategyMaker make_strategy_;
  Seconds lease_;
  GrindId last_grind_;
  Effects effects_;
  PoolOffers pools_;
  std::map<AgentId, Agent> agents_;
  std::map<GrindId, std::unique_ptr<ActiveGrind>> grinds_;
  std::map<GrindId, GrindRecord> fetching_;
  std::map<GrindKey, GrindId> ids_by_key_;
  std::set<GrindId> touched_;
  std::map<AgentId, Receipt> receipts_;
  Seconds next_full_review_ = 0;
  GrindId last_reviewed_ = 0;
  uint64_t hand_outs_ = 0;
};

}  // namespace grinder
