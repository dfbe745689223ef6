#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "schema/model/messages.hpp"
#include "schema/model/spec.hpp"

namespace grinder {

struct GrindInfo {
  GrindKey key = 0;
  int64_t id = 0;
  Spec spec;
};

// One attempt, for a slot to carry out.
struct Task {
  std::shared_ptr<const GrindInfo> grind;
  AssignedRun run;
  bool keep_passing_log = false;
  bool is_control = false;  // Then `grind` has the control's spec, and the run is one of its baseline.

  Ticket ticket() const { return {grind->key, run.run, run.serial}; }
  const Variant& variant() const { return grind->spec.variants[run.variant]; }
};

// The runs that an agent holds, and which of them may start now.
class Backlog {
 public:
  void add_grind(GrindInfo grind);
  const GrindInfo* grind(GrindKey key) const;
  void add_runs(GrindKey key, const std::vector<AssignedRun>& runs, Seconds now);

  // Once the results that the coordinator has not heard of would meet a stop rule, the grind pauses here. So a
  // thousand quick runs in hand do not carry it past "the first failure".
  void set_budget(const Budget& budget);
  void note_unacknowledged(GrindKey key, Outcome outcome, int change);
  bool is_paused(GrindKey key) const;

  std::optional<Task> start_next();
  void finish(const Task& task, Outcome outcome);

  std::vector<Ticket> give_back(GrindKey key);
  std::vector<Ticket> give_back_all();
  // Rounds that have waited here since before `cutoff`, behind something slow. Another agent may be idle.
  std::vector<Ticket> give_back_queued_before(Seconds cutoff);
  std::optional<Seconds> oldest_returnable() const;

  // The grind is forgotten once its last run here has finished.
  void mark_ended(GrindKey key);
  std::vector<GrindKey> forget_ended();

  size_t queued(GrindKey key) const;
  // Each grind is also listed as its run 0, so that the coordinator can say if it has ended.
  std::vector<Ticket> tickets() const;

 private:
  struct Queued {
    AssignedRun run;
    Seconds since = 0;
    uint64_t order = 0;
    bool returnable = true;
  };

  struct Lane {
    std::shared_ptr<const GrindInfo> grind;
    std::shared_ptr<const GrindInfo> control;
    bool exclusive = false;
    bool ended = false;
    std::deque<Queued> queue;
    std::vector<AssignedRun> running;
    Budget budget;
    Tally unacknowledged;
    std::vector<int> passes;  // By variant.
  };

  static std::optional<size_t> next_in(const Lane& lane);
  template <class Condition>
  std::vector<Ticket> give_back_if(Condition condition);

  std::map<GrindKey, Lane> lanes_;
  uint64_t arrivals_ = 0;
};

}  // namespace grinder
