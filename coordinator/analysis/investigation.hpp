#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/analysis/exact_tests.hpp"
#include "coordinator/analysis/grind_facts.hpp"

// A grind and its reruns, with their runs sorted by what was really run and not by what it was called.
namespace grinder {

// Equal for two variants that run the same thing in the same way, as far as the spec shows.
std::string fingerprint(const Spec& spec, const Variant& variant);

// Whether the spec fixes the bytes that are tested.
bool is_pinned(const Variant& variant);

// Failures and runs in launch order, by agent.
std::map<std::string, Trials> trials_by_agent(const GrindFacts& grind, int variant,
                                              const FailureGroup* group = nullptr);

// All the runs of one fingerprint on one build.
struct Arm {
  std::string name;
  std::string key;
  std::optional<GrindId> build;  // If it is not pinned.
  std::map<std::string, Trials> agents;
  std::vector<std::pair<const GrindFacts*, int>> sources;  // Grind and variant.
};

struct Investigation {
  std::vector<Arm> arms;                // In the order in which they were first run.
  std::vector<GrindId> repeated_seeds;  // Left out.

  const Arm* arm_of(GrindId grind, int variant) const;
  // What `grind` is to be compared with: the first that ran on the same build, or on a pinned one.
  const Arm* baseline_for(const GrindFacts& grind) const;
};

// The members must outlive it.
Investigation pool(const std::vector<GrindFacts>& members);

}  // namespace grinder
