#pragma once

#include <optional>

#include "coordinator/analysis/grind_facts.hpp"
#include "coordinator/analysis/next_step.hpp"

// Which of the conditions that --chaos draws the failures follow. docs/chaos.md gives the method.
namespace grinder {

// For each condition that was offered, the runs that drew it and in which it could act. Of one variant, or of all.
std::vector<std::pair<std::string, Tally>> tallies_by_condition(const GrindFacts& grind, std::optional<int> variant);

struct ChaosConclusion {
  struct Named {
    std::string condition;
    Trials with;
    Trials without;
  };

  std::optional<std::string> variant;  // If the grind has several.
  // False if every run had the same conditions, so that there is nothing to tell them apart by.
  bool could_name = false;
  std::vector<Named> named;  // The best supported first.
  int64_t failures = 0;
  // The longest stall of the failing run that was held up least, if stalls may be what the failures need.
  std::optional<Seconds> least_stall;
  std::optional<RerunStep> step;
};

// Of the provoked variant with most failures. Nothing if none has failed.
std::optional<ChaosConclusion> conclude_chaos(const GrindFacts& grind);

}  // namespace grinder
