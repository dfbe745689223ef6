#include "coordinator/analysis/ladder_conclusion.hpp"

#include <algorithm>

#include "coordinator/analysis/evidence.hpp"
#include "coordinator/statistics/exact_tests.hpp"

namespace grinder {
namespace {

struct Level {
  std::string name;
  Strings rungs;
  TrialsByAgent agents;
};

// Empty unless the grind has every rung.
std::vector<Level> levels_in(const GrindFacts& grind, const std::vector<Rung>& ladder) {
  const std::vector<Variant>& variants = grind.spec.variants;
  std::vector<Level> levels;
  for (const Rung& rung : ladder) {
    const auto is_it = [&](const Variant& variant) {
      return variant.name == rung.name && std::search(variant.jit.begin(), variant.jit.end(), rung.flags.begin(),
                                                      rung.flags.end()) != variant.jit.end();
    };
    const auto variant = std::find_if(variants.begin(), variants.end(), is_it);
    if (variant == variants.end()) return {};
    if (levels.empty() || levels.back().name != rung.level) levels.push_back({rung.level});
    levels.back().rungs.push_back(rung.name);
    for (const auto& [agent, trials] :
         trials_by_agent(grind, static_cast<int>(variant - variants.begin()), grind.groups.data()))
      levels.back().agents[agent] += trials;
  }
  return levels;
}

// The level just below is set against this one alone, and against all from here up, which may hold more failures.
bool is_clear_step(const std::vector<Level>& levels, size_t first_failing) {
  std::map<std::string, HostComparison> by_agent;
  for (const auto& [agent, trials] : levels[first_failing - 1].agents) by_agent[agent].baseline = trials;
  for (size_t level = first_failing; level < levels.size(); ++level) {
    for (const auto& [agent, trials] : levels[level].agents) by_agent[agent].variant += trials;
    if (level != first_failing && level + 1 != levels.size()) continue;
    std::vector<HostComparison> hosts;
    hosts.reserve(by_agent.size());
    for (const auto& [agent, host] : by_agent) hosts.push_back(host);
    if (test_within_hosts(hosts).value_or(Tails()).higher <= 0.025 / static_cast<double>(levels.size() - 1))
      return true;
  }
  return false;
}

}  // namespace

std::optional<LadderConclusion> conclude_ladder(const GrindFacts& grind) {
  if (grind.groups.empty()) return std::nullopt;
  std::vector<Level> levels;
  for (const auto& [jvm, ladder] : ladders()) {
    if (levels.empty()) levels = levels_in(grind, ladder);
  }
  LadderConclusion found;
  if (grind.group_count > 1) found.group_title = grind.groups[0].title;
  for (size_t index = 0; index < levels.size(); ++index) {
    const Level& level = levels[index];
    const Trials trials = sum_of(level.agents);
    if (trials.failures == 0) {
      found.below.names.insert(found.below.names.end(), level.rungs.begin(), level.rungs.end());
      found.below.trials += trials;
      continue;
    }
    using enum LadderConclusion::Finding;
    found.level = level.name;
    found.failing = {level.rungs, trials};
    found.finding = index == 0 ? needs_no_jit : is_clear_step(levels, index) ? needs : undecided;
    if (found.finding == undecided && grind.record.ended_at)
      found.step = {.grind = grind.record.id, .runs = std::min<int64_t>(4 * grind.spec.runs, 100'000)};
    return found;
  }
  return std::nullopt;
}

}  // namespace grinder
