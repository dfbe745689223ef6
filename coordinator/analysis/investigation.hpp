#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/analysis/evidence.hpp"
#include "coordinator/analysis/identity.hpp"
#include "coordinator/statistics/exact_tests.hpp"

// A grind and its reruns, with their runs sorted by what was really run and not by what it was called.
namespace grinder {

// Grinds, each with one of its variants.
using Sources = std::vector<std::pair<const GrindFacts*, int>>;

// The most that any of them shows. It is 1 if none has bursts.
double failures_per_episode(const Sources& sources);

// By how much a slow drift on each agent makes their runs worth less. It is 1 if they show none.
double overdispersion_of(const Sources& sources);

// Whether there is even a weak sign of bursts.
bool may_have_spells(const Sources& sources);

// All the runs of one identity on one build.
struct Arm {
  std::string name;
  std::string key;
  std::optional<GrindId> build;  // The first grind known to have tested this build. Not set if the build is pinned.
  TrialsByAgent agents;
  Sources sources;
  Pins pins;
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
