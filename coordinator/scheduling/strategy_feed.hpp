#pragma once

#include <map>

#include "coordinator/scheduling/journal.hpp"
#include "coordinator/scheduling/strategy.hpp"

namespace grinder {

// Shows a grind's strategy the finished runs, in the order in which they were handed out. It also answers for a grind
// that has no strategy.
class StrategyFeed {
 public:
  StrategyFeed(Journal& journal, const StrategyMaker& make_strategy, std::vector<Observation> unobserved);

  bool has_strategy() const { return strategy_ != nullptr; }
  bool wants(const std::string& agent) const { return !strategy_ || strategy_->wants(agent); }
  std::string value_for(RunNumber run) const { return strategy_ ? strategy_->value_for(run) : ""; }
  bool is_done() const { return strategy_ && strategy_->is_done(); }

  // Only for a grind that has a strategy.
  void add(const OpenRun& run, const std::string& agent, const Judgement& judgement);
  // Shows it the runs up to the first that has not finished.
  void catch_up();

 private:
  Journal& journal_;
  std::unique_ptr<Strategy> strategy_;
  std::map<RunNumber, Observation> unobserved_;
};

}  // namespace grinder
