#include "coordinator/analysis/evidence.hpp"

#include <algorithm>
#include <cmath>

namespace grinder {
namespace {

constexpr double chance_of_false_bursts = 0.01;

TrialsByAgent all_trials(const GrindFacts& grind, int variant) {
  TrialsByAgent agents;
  for (const auto& cell : grind.cells) {
    if (cell.variant == variant && cell.counts.runs() > 0)
      agents[grind.machines.at(cell.machine).name] += {cell.counts.failures(), cell.counts.runs()};
  }
  return agents;
}

// An agent's runs ahead are kept if its unfinished ones could not move its rate by a tenth of the usual one, even if
// all of them failed.
std::vector<const RunsAhead*> cut_runs(const GrindFacts& grind, int variant, const TrialsByAgent& all) {
  std::vector<const RunsAhead*> cut;
  const Trials everywhere = sum_of(all);
  for (const RunsAhead& ahead : grind.ahead) {
    if (ahead.variant != variant) continue;
    const std::string& agent = grind.machines.at(ahead.machine).name;
    const Trials& own = all.at(agent);
    if (10 * rate_of({grind.unfinished.at(agent), own.runs}) > std::max(rate_of(own), rate_of(everywhere)))
      cut.push_back(&ahead);
  }
  return cut;
}

}  // namespace

TrialsByAgent trials_by_agent(const GrindFacts& grind, int variant, const FailureGroup* group) {
  TrialsByAgent agents = all_trials(grind, variant);
  const std::vector<const RunsAhead*> cut = cut_runs(grind, variant, agents);
  if (group != nullptr) {
    for (auto& [agent, trials] : agents) trials.failures = 0;
    for (const auto& cell : group->cells) {
      if (cell.variant == variant) agents[grind.machines.at(cell.machine).name].failures += cell.counts;
    }
  }
  for (const RunsAhead* ahead : cut) {
    const bool counts = !ahead->signature.empty() && (group == nullptr || ahead->signature == group->signature);
    agents[grind.machines.at(ahead->machine).name] += {counts ? -ahead->runs : 0, -ahead->runs};
  }
  std::erase_if(agents, [](const auto& entry) { return entry.second.runs == 0; });
  return agents;
}

int64_t runs_left_out(const GrindFacts& grind, int variant) {
  int64_t runs = 0;
  for (const RunsAhead* ahead : cut_runs(grind, variant, all_trials(grind, variant))) runs += ahead->runs;
  return runs;
}

// Each agent is searched alone, since batches would make one bad agent look like a burst.
std::optional<Bursts> bursts_in(const GrindFacts& grind, int variant) {
  const auto could_cluster = [](const auto& entry) { return entry.second.trials().failures >= 2; };
  const auto searched =
      static_cast<double>(std::count_if(grind.sequences.begin(), grind.sequences.end(), could_cluster));
  Bursts bursts{variant};
  double least_chance = 1;
  for (const auto& [key, sequence] : grind.sequences) {
    const double chance = key.first == variant ? sequence.chance_of_clustering() : 1;
    if (chance > chance_of_false_bursts) continue;
    least_chance = std::min(least_chance, chance);
    bursts.agents.push_back(key.second);
    bursts.count += sequence.bursts();
    bursts.failures += sequence.trials().failures;
    bursts.episodes += sequence.episodes();
  }
  // Among many agents, one will look clustered by chance.
  if (bursts.agents.empty() || least_chance * searched > chance_of_false_bursts) return std::nullopt;
  const Tally total = grind.total_of(variant);
  const Trials worth = as_independent({total.failures(), total.runs()}, bursts.failures_per_episode());
  const Interval plain = rate_interval(total.failures(), total.runs());
  const Interval wide = rate_interval(worth.failures, worth.runs);
  bursts.interval = {std::min(plain.low, wide.low), std::max(plain.high, wide.high)};
  return bursts;
}

Trials as_independent(const Trials& trials, double failures_per_episode) {
  const auto scaled = [&](int64_t count) {
    return count == 0 ? 0 : std::max<int64_t>(1, std::llround(static_cast<double>(count) / failures_per_episode));
  };
  return {scaled(trials.failures), scaled(trials.runs)};
}

}  // namespace grinder
