#pragma once

#include <optional>

#include "coordinator/analysis/grind_facts.hpp"
#include "coordinator/statistics/rates.hpp"

// Which of a grind's runs a conclusion may use, and how much they are worth.
namespace grinder {

// Failures and runs in launch order, by agent.
TrialsByAgent trials_by_agent(const GrindFacts& grind, int variant, const FailureGroup* group = nullptr);

// How many counted runs those leave out.
int64_t runs_left_out(const GrindFacts& grind, int variant);

// Failures that cluster in time.
struct Bursts {
  int variant = 0;
  Strings agents;  // On which they cluster.
  int64_t count = 0;
  int64_t failures = 0;  // On those agents.
  int64_t episodes = 0;  // How many independent failures those are worth.
  Interval interval;     // Of the variant's rate, allowing for them.

  double failures_per_episode() const { return static_cast<double>(failures) / static_cast<double>(episodes); }
};

std::optional<Bursts> bursts_in(const GrindFacts& grind, int variant);

// What runs are worth if their failures come so many to an episode.
Trials as_independent(const Trials& trials, double failures_per_episode);

}  // namespace grinder
