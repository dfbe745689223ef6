#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/analysis/grind_facts.hpp"
#include "coordinator/statistics/exact_tests.hpp"

// A grind and its reruns, with their runs sorted by what was really run and not by what it was called.
namespace grinder {

// The fields that say what the variant with this index tests. They are equal for two variants that run the same thing
// in the same way, as far as their specs show.
Json identity_of(const Spec& spec, int index);

// Whether the spec fixes the bytes that are tested.
bool is_pinned(const Variant& variant);

// Failures and runs in launch order, by agent.
TrialsByAgent trials_by_agent(const GrindFacts& grind, int variant, const FailureGroup* group = nullptr);

// All the runs of one identity on one build.
struct Arm {
  std::string name;
  std::string key;
  std::optional<GrindId> build;  // The first grind known to have tested this build. Not set if the build is pinned.
  TrialsByAgent agents;
  std::vector<std::pair<const GrindFacts*, int>> sources;  // Grind and variant.
};

struct Investigation {
  std::vector<Arm> arms;                // In the order in which they were first run.
  std::vector<GrindId> repeated_seeds;  // These grinds repeat seeds, and so are in no arm.

  const Arm* arm_of(GrindId grind, int variant) const;
  // What `grind` is to be compared with: the first that ran on the same build, or on a pinned one.
  const Arm* baseline_for(const GrindFacts& grind) const;
};

// Sorts the runs of a grind and its reruns into arms. The members must outlive the result.
Investigation investigation_of(const std::vector<GrindFacts>& members);

}  // namespace grinder
