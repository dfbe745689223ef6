#include "coordinator/analysis/grind_facts.hpp"

namespace grinder {

int64_t slots_of(const Machine& machine) {
  return machine.facts.contains("slots") ? to_integer(machine.facts.at("slots")).value_or(1) : 1;
}

int64_t GrindFacts::width_on(const Machine& machine, int variant) const {
  return std::min({slots_of(machine), int64_t{spec.variants[variant].parallel.value_or(max_slots)},
                   spec.max_parallel.value_or(max_slots)});
}

int64_t GrindFacts::most_slots() const {
  int64_t most = 1;
  for (const auto& [id, machine] : machines) most = std::max(most, slots_of(machine));
  return most;
}

Tally GrindFacts::total() const {
  Tally sum;
  for (const auto& cell : cells) sum += cell.counts;
  return sum;
}

Tally GrindFacts::total_of(int variant) const {
  Tally sum;
  for (const auto& cell : cells) {
    if (cell.variant == variant) sum += cell.counts;
  }
  return sum;
}

}  // namespace grinder
