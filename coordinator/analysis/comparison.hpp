#pragma once

#include <optional>
#include <string>
#include <vector>

#include "coordinator/analysis/investigation.hpp"
#include "coordinator/analysis/next_step.hpp"

namespace grinder {

// Whether a variant fails more or less often than the baseline.
struct Comparison {
  // Why no agent's runs can tell the two apart.
  enum class Obstacle : uint8_t {
    both_always_fail,
    not_run,
    failed_where_baseline_did_not_run,
    neither_failed,
    ran_where_baseline_never_failed,
  };

  std::string variant;
  PairVerdict finding = PairVerdict::undecided;
  std::optional<Obstacle> obstacle;
  HostComparison on_failing_agents;  // Clean agents would only dilute the counts.
  Trials on_all_agents;              // The variant's own.
  size_t common_agents = 0;
  std::optional<double> p;  // Set if the finding rests on the exact test, and not on the pairs.
  Discordance pairs;
  bool interleaved = true;
  int64_t runs_left_out = 0;
  bool vanishes_alone = false;  // The test never failed when it ran one at a time.
  std::string worst_agent;      // Where the baseline failed most, if the variant has yet to run there.
  std::vector<GrindId> grinds;  // Set for a comparison over an investigation.
  std::optional<RerunStep> step;
  bool is_notable = false;  // It is worth listing among the grind's conclusions.

  bool is_decided() const { return finding != PairVerdict::undecided; }
};

Comparison compare_within(const GrindFacts& grind, int variant);
// `comparisons` is how many arms are set against this baseline, and `grind` the one to rerun for more evidence.
Comparison compare_across(GrindId grind, const Arm& baseline, const Arm& arm, int comparisons);

}  // namespace grinder
