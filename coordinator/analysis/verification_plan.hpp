#pragma once

#include <optional>
#include <vector>

#include "coordinator/statistics/trials.hpp"
#include "schema/base/json.hpp"

// How much it takes to show that a failure has gone.
namespace grinder {

// The chance that a verification says "fixed" when nothing has changed.
inline constexpr double false_fixed_chance = 0.01;

struct VerificationGoal {
  TrialsByAgent baseline;  // On the agents that failed. There must be one.
  double failures_per_episode = 1;
  bool may_have_spells = false;
  double speed_up = 1;  // How many times more runs go at once than in the baseline.
  bool has_control = false;
  std::optional<double> below;
  std::optional<int64_t> budget;
  std::vector<int64_t> failing_seeds;
};

struct VerificationPlan {
  int64_t runs = 0;  // The most, with the replayed seeds.
  Json search;       // Its numbers, as the "search" field of a spec has them.
};

VerificationPlan plan_verification(const VerificationGoal& goal);

}  // namespace grinder
