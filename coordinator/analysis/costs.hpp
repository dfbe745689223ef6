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

// True if -j is all that sets the two apart.
bool differ_only_in_width(const Variant& one, Variant other);

// Whether running more at once made each run do more work, or wait more.
struct Crowding {
  enum class Finding : uint8_t {
    no_slower,
    more_work,
    same_work_waiting_off_cpu,
    same_work_waiting_on_cpu,
    // No instructions were counted for the rest.
    waiting,
    waiting_and_more_cpu,
    more_cpu,
  };

  Finding finding = Finding::no_slower;
  std::string wider_variant;
  // These are ratios of the wider variant to the narrower.
  double time = 1;
  double cpu = 1;
  std::optional<double> instructions;
};

// Only for a variant that differs in nothing but -j, where an agent had the slots for it.
std::optional<Crowding> crowding_of(const GrindFacts& grind, int variant, const CostRatios& ratios);

// The most that its inherited limits have grown on any agent; nothing if it has limits of its own.
struct ScaledLimit {
  double scale = 1;
  bool measured = false;
  bool is_noticeable = false;
  bool is_timeout = true;  // Whether the tightest inherited limit is the timeout, or else that on silence.
  Seconds inherited = 0;   // That limit, before it is scaled.
};
std::optional<ScaledLimit> scaled_limit(const GrindFacts& grind, int variant);

}  // namespace grinder
