#pragma once

#include <span>

#include "coordinator/hunting/findings.hpp"
#include "coordinator/hunting/goal.hpp"

namespace grinder {

struct HuntPlan {
  HuntFindings found;
  std::optional<Step> next;  // Nothing once it has ended.
};

// What the finished steps show, and the step that should follow them. It depends on nothing else.
HuntPlan plan_hunt(const HuntGoal& goal, std::span<const StepResult> results);

}  // namespace grinder
