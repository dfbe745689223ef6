#pragma once

#include <optional>
#include <span>

#include "coordinator/statistics/trials.hpp"

// Whether a test's rate changed between its grinds. Each agent is compared only with itself, so that a bad machine
// which joins the fleet does not look like a change in the test. docs/methods.md gives the method.
namespace grinder {

// The runs of each grind, in order.
using GrindTrials = std::span<const TrialsByAgent>;

struct RateChange {
  bool is_rise = false;
  // These are places among the grinds.
  size_t start = 0;     // Of the period before it.
  size_t at = 0;        // The likeliest first grind with the new rate.
  size_t earliest = 0;  // The runs allow any from here to `latest`.
  size_t latest = 0;
  // On the agents that ran in both periods.
  Trials before;
  Trials after;
};

std::optional<RateChange> latest_rate_change(GrindTrials grinds);

// How many times too sure of a rate one would be who took the runs of these grinds as independent.
double overdispersion_between(GrindTrials grinds);

TrialsByAgent sum_by_agent(GrindTrials grinds);

}  // namespace grinder
