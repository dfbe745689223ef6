#include "coordinator/analysis/history.hpp"

#include <fmt/core.h>

namespace grinder {

std::map<int64_t, Strings> fact_changes(const History& history) {
  std::map<int64_t, Strings> changes;
  std::map<std::string, const Machine*> latest;
  for (const auto& [day, cells] : history.cells) {
    for (const auto& cell : cells) {
      const Machine& now = history.machines.at(cell.machine);
      const Machine* before = std::exchange(latest[now.name], &now);
      if (before == nullptr) continue;
      for (const auto& [fact, value] : now.facts) {
        // A local command's slots follow its -j.
        if (fact == "slots" || !before->facts.contains(fact) || before->facts.at(fact) == value) continue;
        changes[day].push_back(fmt::format("{}: {} {} -> {}", now.name, fact, before->facts.at(fact), value));
      }
    }
  }
  return changes;
}

}  // namespace grinder
