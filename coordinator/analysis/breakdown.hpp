#pragma once

#include <map>
#include <set>
#include <string>

#include "coordinator/analysis/grind_facts.hpp"

namespace grinder {

// Sums counts by agent and by label, with the labels that each machine had when it ran.
class Breakdown {
 public:
  explicit Breakdown(const std::map<MachineId, Machine>& machines);

  template <class Counts>
  struct Sums {
    Counts total{};
    std::map<std::string, Counts> by_agent;
    std::map<std::string, Counts> by_label;
  };

  // Of one variant, or of all.
  template <class Counts>
  Sums<Counts> sum(const std::vector<Cell<Counts>>& cells, std::optional<int> variant) const {
    Sums<Counts> sums;
    for (const Cell<Counts>& cell : cells) {
      if (cell.variant != variant.value_or(cell.variant)) continue;
      sums.total += cell.counts;
      const auto rows = rows_.find(cell.machine);
      if (rows == rows_.end()) continue;
      sums.by_agent[rows->second.agent] += cell.counts;
      for (const std::string& label : rows->second.labels) sums.by_label[label] += cell.counts;
    }
    return sums;
  }

 private:
  struct Rows {
    std::string agent;
    std::set<std::string> labels;
  };

  std::map<MachineId, Rows> rows_;
};

}  // namespace grinder
