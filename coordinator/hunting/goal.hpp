#pragma once

#include <optional>
#include <vector>

#include "coordinator/steps/step.hpp"
#include "coordinator/steps/step_result.hpp"
#include "schema/model/machine.hpp"

namespace grinder {

// What a hunt is asked, and the farm as it was then. It is stored, and never changes.
struct HuntGoal {
  Json base;  // The pinned spec that every step starts from.
  Seconds budget = 600;
  int64_t most_runs = 1'000'000;
  std::vector<Machine> machines;  // Those that match, and what is known of those that pools could add.
  size_t agents = 0;              // How many of them were connected. They come first.
  int64_t width = 1;              // How many runs at once the widest may have.
  Strings chaos;                  // The conditions that it may draw from.
  std::string test_case;
  // The failure to hunt: that of an earlier grind, or the one in a log or report.
  std::optional<FailureKind> failure;
  std::string like;
  Strings like_cases;
  Seconds known_slowest = 0;     // Of the earlier grind's runs.
  bool failed_shuffled = false;  // The earlier grind shuffled its cases.
  Strings items;
  Json bisection;  // What a request for one needs beside its origin. Null without --good.
};

Json to_json(const HuntGoal& goal);
HuntGoal load_hunt_goal(const Json& stored);

}  // namespace grinder
