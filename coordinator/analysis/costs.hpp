#pragma once

#include <optional>
#include <string>

#include "coordinator/analysis/grind_facts.hpp"

// How much slower and larger a variant is than the baseline.
namespace grinder {

// Each is the geometric mean of the ratios on the agents that ran both, so a slow machine cannot pass for a slow
// variant.
struct CostRatios {
  int agents = 0;
  std::optional<double> time;
  std::optional<double> time_p95;
  std::optional<double> cpu;
  std::optional<double> memory;
  std::optional<double> instructions;
};

CostRatios cost_ratios(const VariantMeasures& baseline, const VariantMeasures& variant);

// "1.0x", "23x"
std::string times(double ratio);

// True if -j is all that sets the two apart.
bool differ_only_in_width(const Variant& one, Variant other);

// For a variant that differs only in -j, where an agent had the slots for it: whether running more at once did more
// work or waited more. Otherwise empty.
std::string crowding_text(const GrindFacts& grind, int variant, const CostRatios& ratios);

// The most that its inherited limits have grown on any agent; nothing if it has limits of its own.
struct ScaledLimit {
  double scale = 1;
  bool measured = false;
  std::string text;  // Empty if the limits are hardly changed.
};
std::optional<ScaledLimit> scaled_limit(const GrindFacts& grind, int variant);

}  // namespace grinder
