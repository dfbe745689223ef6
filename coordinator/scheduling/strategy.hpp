#pragma once

#include <functional>
#include <memory>

#include "coordinator/scheduling/records.hpp"

namespace grinder {

// Follows a grind's results, chooses what its next run tries, and says when it has its answer.
// It sees runs in the order in which they were handed out, never as they finish: failures that take longer than
// passes would otherwise be undercounted at every moment.
class Strategy {
 public:
  virtual ~Strategy() = default;

  virtual void observe(const Observation& run) = 0;
  virtual bool is_done() const = 0;
  // Stored with the grind, for people to see and for a restart. See also Spec::replays_runs.
  virtual Json findings() const = 0;

  // For a search, which picks each run's agent and candidate.
  virtual bool wants(const std::string& /*agent*/) const { return true; }
  virtual std::string value_for(RunNumber /*run*/) const { return ""; }
};

// Gives null for a grind that needs none.
using StrategyMaker = std::function<std::unique_ptr<Strategy>(const Spec& spec, const Json& findings)>;

}  // namespace grinder
