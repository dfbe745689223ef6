#include "coordinator/analysis/history.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/failures/lineages.hpp"

namespace grinder {

std::vector<GroupHistory> groups_over_builds(const std::vector<FormHistory>& forms) {
  constexpr size_t most_groups = 100;
  std::vector<SeenFailure> seen;
  seen.reserve(forms.size());
  for (const FormHistory& form : forms) seen.push_back({{{form.seen.signature}, form.seen.title}, form.builds});
  const std::vector<size_t> lineages = lineages_of(seen, Likeness::reworded);
  std::map<size_t, FormHistory> sums;
  for (size_t index = 0; index < forms.size(); ++index) {
    const FormHistory& form = forms[index];
    const auto [entry, is_new] = sums.try_emplace(lineages[index], form);
    if (is_new) continue;
    GroupHistory& sum = entry->second.seen;
    const GroupHistory& latest = form.last_grind > entry->second.last_grind ? form.seen : sum;
    std::set<std::string> signatures = sum.signatures;
    signatures.insert(form.seen.signatures.begin(), form.seen.signatures.end());
    sum = {latest.signature,
           latest.title,
           sum.runs + form.seen.runs,
           std::min(sum.first_day, form.seen.first_day),
           std::max(sum.last_day, form.seen.last_day),
           std::move(signatures)};
    entry->second.last_grind = std::max(entry->second.last_grind, form.last_grind);
  }
  std::vector<GroupHistory> groups;
  groups.reserve(sums.size());
  for (auto& [lineage, sum] : sums) groups.push_back(std::move(sum.seen));
  std::stable_sort(groups.begin(), groups.end(), [](const auto& a, const auto& b) { return a.runs > b.runs; });
  groups.resize(std::min(groups.size(), most_groups));
  return groups;
}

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
