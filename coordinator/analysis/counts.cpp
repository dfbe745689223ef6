#include "coordinator/analysis/counts.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace grinder {
namespace {

double runs_of(const Counts& counts) {
  return static_cast<double>(counts.events.at(0).runs);
}

template <class Item, class Key>
void sort_descending(std::vector<Item>& items, Key key) {
  std::stable_sort(items.begin(), items.end(), [&](const Item& a, const Item& b) { return key(a) > key(b); });
}

}  // namespace

std::optional<bool> is_deterministic(const CountRange& event) {
  return event.runs < 2 ? std::nullopt : std::optional(event.min == event.max);
}

std::vector<FunctionCounts> varying_functions(const Counts& counts) {
  std::vector<FunctionCounts> varying;
  for (FunctionCounts function : counts.functions) {
    if (function.self.runs < counts.events.at(0).runs) function.self.min = 0;
    if (function.self.min != function.self.max) varying.push_back(std::move(function));
  }
  sort_descending(varying, [](const FunctionCounts& function) { return function.self.max - function.self.min; });
  return varying;
}

double loader_share(const Counts& counts) {
  double in_loader = 0;
  for (const FunctionCounts& function : counts.functions) in_loader += function.in_loader ? function.self.sum : 0;
  return in_loader / std::max(1.0, counts.events.at(0).sum);
}

std::vector<MeanCost> costliest_functions(const Counts& counts, size_t most) {
  std::vector<MeanCost> all;
  all.reserve(counts.functions.size());
  for (const FunctionCounts& function : counts.functions) {
    const auto inclusive =
        function.inclusive_sum ? std::optional(*function.inclusive_sum / runs_of(counts)) : std::nullopt;
    all.push_back({function.self.name, function.self.sum / runs_of(counts), inclusive, function.in_loader});
  }
  std::set<std::string> chosen;
  const auto choose_first = [&] {
    for (size_t index = 0; index < std::min(most, all.size()); ++index) chosen.insert(all[index].function);
  };
  sort_descending(all, [](const MeanCost& cost) { return cost.inclusive.value_or(cost.self); });
  choose_first();
  sort_descending(all, [](const MeanCost& cost) { return cost.self; });
  choose_first();
  std::erase_if(all, [&](const MeanCost& cost) { return !chosen.contains(cost.function); });
  return all;
}

std::vector<CostChange> profile_difference(const Counts& before, const Counts& after) {
  std::map<std::string, CostChange> by_name;
  for (const FunctionCounts& function : before.functions)
    by_name[function.self.name].before = function.self.sum / runs_of(before);
  for (const FunctionCounts& function : after.functions)
    by_name[function.self.name].after = function.self.sum / runs_of(after);
  for (const Counts* counts : {&before, &after}) {
    for (const FunctionCounts& function : counts->functions) by_name[function.self.name].in_loader = function.in_loader;
  }
  std::vector<CostChange> changes;
  for (const auto& [name, change] : by_name) {
    if (std::round(change.before) != std::round(change.after))
      changes.push_back({name, change.before, change.after, change.in_loader});
  }
  sort_descending(changes, [](const CostChange& change) { return std::abs(change.after - change.before); });
  return changes;
}

Strings differing_variables(const std::vector<std::map<std::string, std::string>>& environments) {
  std::map<std::pair<std::string, std::string>, size_t> holders;
  for (const auto& environment : environments) {
    for (const auto& variable : environment) ++holders[variable];
  }
  std::set<std::string> names;
  for (const auto& [variable, count] : holders) {
    if (count < environments.size()) names.insert(variable.first);
  }
  return {names.begin(), names.end()};
}

}  // namespace grinder
