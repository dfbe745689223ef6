#pragma once

#include <optional>
#include <string>
#include <vector>

#include "coordinator/analysis/grind_facts.hpp"

// What the profilers' counts say: whether they repeat, and where they go. Counts are only ever compared on one agent,
// since another Valgrind, C library or environment gives others.
namespace grinder {

// One run cannot show that it would repeat.
std::optional<bool> is_deterministic(const CountRange& event);

// Widest range first. A function that some run never entered has a minimum of 0.
std::vector<FunctionCounts> varying_functions(const Counts& counts);

// The dynamic loader's part of the first event.
double loader_share(const Counts& counts);

// Per run, of the first event.
struct MeanCost {
  std::string function;
  double self = 0;
  std::optional<double> inclusive;
  bool in_loader = false;
};

// Those among the `most` costliest by either measure, by self cost.
std::vector<MeanCost> costliest_functions(const Counts& counts, size_t most);

struct CostChange {
  std::string function;
  double before = 0;
  double after = 0;
  bool in_loader = false;
};

// In self cost, largest first.
std::vector<CostChange> profile_difference(const Counts& before, const Counts& after);

// The names that are not set alike on all these machines.
Strings differing_variables(const std::vector<std::map<std::string, std::string>>& environments);

}  // namespace grinder
