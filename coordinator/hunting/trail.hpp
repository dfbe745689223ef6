#pragma once

#include <exception>
#include <span>

#include "coordinator/hunting/findings.hpp"
#include "coordinator/hunting/goal.hpp"

namespace grinder {

// Thrown at the first question that has no answer yet. A hunt is planned by going through it again from its start,
// so its logic reads as a straight story, and yet all its state is the list of finished steps.
struct Unanswered : std::exception {
  explicit Unanswered(Step step) : step(std::move(step)) {}
  Step step;
};

// A step's answer about the failure that is hunted.
class Answer {
 public:
  Answer(const StepResult& result, const Sightings& sightings, const std::optional<Quarry>& quarry);

  const StepResult& result() const { return *result_; }
  GrindId id() const { return result_->id; }
  TrialsByAgent by_agent(size_t setting = 0) const;
  Trials trials(size_t setting = 0) const { return sum_of(by_agent(setting)); }
  int64_t failures(size_t setting = 0) const { return trials(setting).failures; }
  // A run that never reached its pause has no verdict, and did not bring the failure either.
  double yield(size_t setting = 0) const;
  std::vector<FailingRun> failing_runs(size_t setting = 0) const;
  // The chance of so many failures in `setting`, if it made them no likelier than `other` does.
  double chance_of_excess(size_t setting, size_t other) const;

 private:
  const StepResult* result_;
  const Sightings* sightings_;
  Strings signatures_;  // Those of the quarry.
};

// The steps so far, and what is left of the budget.
class Trail {
 public:
  Trail(const HuntGoal& goal, std::span<const StepResult> results) : goal(goal), results_(results) {}

  // A step on the agents in focus, of up to `wanted` runs for each setting, within this share of the time left.
  Step step(std::string question, std::vector<Setting> settings, int64_t wanted, double share) const;
  // The same, with `wanted` runs on every agent.
  Step step_everywhere(std::string question, Conditions conditions, int64_t wanted, double share) const;
  // Throws Unanswered.
  Answer ask(const Step& step);
  Answer seen_again(const StepResult& result) const;

  // If not, it notes what more time would be spent on.
  bool affords(int64_t runs, double share, const std::string& purpose);
  void note_lack_of_time(const std::string& purpose);
  bool has_time_for(int64_t runs, double share) const { return runs_in(share, lanes()) >= runs; }
  Seconds time_left() const { return goal.budget - found.seconds; }
  Seconds pace() const { return pace_; }
  // Such as those of a JVM, with which each further failure costs many seconds.
  bool has_slow_runs() const { return pace_ > 0.2; }

  // Runs go only to these agents from now on.
  void focus_on(const Strings& agents);
  void lose_focus() { focus_.clear(); }
  const std::vector<Machine>& machines() const { return machines_; }

  // A hang would use up the budget, so runs get a limit that follows from how long they take.
  void set_limits(Seconds slowest);
  std::optional<Seconds> limit_for(const Conditions& conditions) const;
  std::optional<Seconds> patient_limit() const { return patient_limit_; }
  void be_patient() { hasty_limit_ = patient_limit_; }

  // Every step so far, with its result.
  const std::vector<std::pair<Step, const StepResult*>>& history() const { return history_; }

  const HuntGoal& goal;
  HuntFindings found;
  Conditions conditions;  // The best that are known for bringing the failure.
  double rate = 1;        // Under those. It is only for choosing the sizes of steps.
  Strings items = goal.items;

 private:
  double lanes() const;
  int64_t runs_in(double share, double lanes) const;
  Step sized(std::string question, std::vector<Setting> settings, int64_t runs, double share) const;

  std::span<const StepResult> results_;
  std::vector<std::pair<Step, const StepResult*>> history_;
  std::vector<Machine> machines_ = goal.machines;
  size_t known_agents_ = goal.agents;
  Strings focus_;
  Seconds pace_ = 0;
  std::optional<Seconds> hasty_limit_;
  std::optional<Seconds> patient_limit_;
};

// The result as it is judged by this case, or whole. A case that never failed has no sightings of its own.
const Sightings& sightings_of(const StepResult& result, const std::string& test_case);

// How many runs on each side tell these two rates apart.
int64_t runs_to_tell(double higher, double lower);

// How many runs give about so many failures.
int64_t runs_for(double failures, double rate, int64_t least);

}  // namespace grinder
