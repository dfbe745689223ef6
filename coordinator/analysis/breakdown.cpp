#include "coordinator/analysis/breakdown.hpp"

namespace grinder {

// A label has a row if any machine lists it, and the row then counts every machine that answers to it. So it always
// agrees with what `--on LABEL` selects.
Breakdown::Breakdown(const std::map<MachineId, Machine>& machines) {
  std::set<std::string> listed;
  for (const auto& [id, machine] : machines) listed.insert(machine.labels.begin(), machine.labels.end());
  for (const auto& [id, machine] : machines) {
    Rows& rows = rows_[id] = {machine.name, {machine.labels.begin(), machine.labels.end()}};
    if (listed.contains(machine.name)) rows.labels.insert(machine.name);
    for (const std::string& alias : machine.aliases) {
      if (listed.contains(alias)) rows.labels.insert(alias);
    }
  }
}

}  // namespace grinder
