#include "coordinator/analysis/grind_facts.hpp"

namespace grinder {

int64_t GrindFacts::most_slots() const {
  int64_t most = 1;
  for (const auto& [id, machine] : machines) {
    if (machine.facts.contains("slots")) most = std::max(most, to_integer(machine.facts.at("slots")).value_or(1));
  }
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
