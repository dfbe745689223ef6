#include "coordinator/analysis/grind_facts.hpp"

namespace grinder {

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
