#pragma once

#include "coordinator/steps/answered_step.hpp"
#include "coordinator/steps/step.hpp"
#include "coordinator/triage/case_ruling.hpp"

namespace grinder {

struct TriagedCase {
  CaseRuns runs;
  Ruling ruling;
};

// Shares a triage's budget among its cases. All that it does follows from its goal and the results that it is given.
class Triage {
 public:
  explicit Triage(const TriageGoal& goal);

  // Nothing once it has ended.
  const std::optional<Step>& next() const { return next_; }
  void take(const StepResult& result);

  const TriageGoal& goal() const { return goal_; }
  const std::vector<TriagedCase>& cases() const { return cases_; }
  const Contest& whole_runs() const { return whole_runs_; }
  // What those say against the change, unless a case says it already.
  std::optional<TriageFinding> finding_on_build() const;
  const std::vector<AnsweredStep>& steps() const { return steps_; }
  Seconds seconds() const { return seconds_; }
  int64_t runs() const { return runs_; }

 private:
  // One way to run one case, or the suite, which serves them all.
  struct Series {
    Way way = way_suite;
    size_t test = 0;
    Strings preceded_by;
    int64_t rounds = 0;
    Seconds spent = 0;
    Seconds pace = 0;
    Seconds slowest = 0;
  };

  Seconds time_left() const { return goal_.budget - seconds_; }
  int64_t rounds_in(Seconds time, const Series& series) const;
  std::vector<size_t> served_by(const Series& series) const;
  bool can_go_on(const Series& series) const;
  bool is_wanted_by(size_t test, Way way) const;
  void plan();
  Step step_of(const Series& series, size_t wanting, size_t undecided);
  void count(const StepResult& result, size_t test, const Sightings& sightings);
  void close_way(Way way, const std::string& problem);
  void compare_orders(const std::vector<Strings>& orders);

  const TriageGoal& goal_;
  std::vector<TriagedCase> cases_;
  Contest whole_runs_;  // Of the suite.
  bool is_suite_open_ = true;
  std::vector<Series> series_;  // The suite's is the first.
  std::vector<AnsweredStep> steps_;
  Seconds seconds_ = 0;
  int64_t runs_ = 0;
  Seconds pace_alone_ = 0;  // Of the case that last ran alone. It stands for the others.
  std::optional<Step> next_;
  size_t next_series_ = 0;
  bool limit_is_the_budget_ = false;  // So a timeout in the next step says nothing about the test.
};

}  // namespace grinder
