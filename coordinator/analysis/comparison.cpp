#include "coordinator/analysis/comparison.hpp"

#include <algorithm>

#include "coordinator/analysis/costs.hpp"

namespace grinder {
namespace {

struct ComparisonEvidence {
  GrindId grind = 0;
  std::string name;
  TrialsByAgent baseline;
  TrialsByAgent variant;
  Discordance pairs;
  int comparisons = 1;
  bool interleaved = true;
  bool one_look = false;       // The number of runs was fixed in advance, and all have ended.
  bool only_narrower = false;  // The variant differs only in running one at a time.
  bool only_wider = false;     // The baseline differs only in running one at a time.
};

Discordance stored_pairs(const GrindFacts& grind, int variant) {
  const Json::Array& all = grind.record.findings["pairs"].items();
  if (std::ssize(all) < variant) return {};
  return {all[variant - 1].items()[0].integer(), all[variant - 1].items()[1].integer()};
}

void note_widths(ComparisonEvidence& evidence, const GrindFacts& grind, const Variant& baseline,
                 const Variant& variant) {
  if (!differ_only_in_width(baseline, variant) || (variant.parallel != 1 && grind.most_slots() == 1)) return;
  evidence.only_narrower = variant.parallel == 1;
  evidence.only_wider = baseline.parallel == 1;
}

// The agents that ran both the variant and the baseline.
std::vector<HostComparison> common_hosts(const ComparisonEvidence& evidence) {
  std::vector<HostComparison> hosts;
  for (const auto& [agent, trials] : evidence.variant) {
    if (evidence.baseline.contains(agent)) hosts.push_back({evidence.baseline.at(agent), trials});
  }
  return hosts;
}

void weigh(Comparison& found, const ComparisonEvidence& evidence, const std::vector<HostComparison>& hosts) {
  found.finding = judge_pairs(evidence.pairs, evidence.comparisons);
  if (evidence.interleaved && !evidence.one_look) return;
  const Tails tails = *test_within_hosts(hosts);
  const bool differs = tails.p() <= 0.05 / evidence.comparisons;
  if (!differs && found.finding == PairVerdict::similar) return;
  found.p = tails.p();
  found.finding = !differs                     ? PairVerdict::undecided
                  : tails.lower < tails.higher ? PairVerdict::lower
                                               : PairVerdict::higher;
}

void find_obstacle(Comparison& found, const ComparisonEvidence& evidence) {
  using enum Comparison::Obstacle;
  const auto worst =
      std::max_element(evidence.baseline.begin(), evidence.baseline.end(),
                       [](const auto& a, const auto& b) { return a.second.failures < b.second.failures; });
  if (found.on_failing_agents.baseline.failures > 0) {
    found.obstacle = both_always_fail;
  } else if (found.on_all_agents.runs == 0) {
    found.obstacle = not_run;
  } else if (found.on_all_agents.failures > 0) {
    found.obstacle = failed_where_baseline_did_not_run;
  } else if (worst == evidence.baseline.end() || worst->second.failures == 0) {
    found.obstacle = neither_failed;
  } else {
    found.obstacle = ran_where_baseline_never_failed;
    found.worst_agent = worst->first;
    found.step = {.grind = evidence.grind, .on = quote_label(worst->first)};
  }
}

Comparison compare(const ComparisonEvidence& evidence) {
  const std::vector<HostComparison> hosts = common_hosts(evidence);
  Comparison found{.variant = evidence.name,
                   .on_all_agents = sum_of(evidence.variant),
                   .common_agents = hosts.size(),
                   .pairs = evidence.pairs,
                   .interleaved = evidence.interleaved};
  HostComparison& failing = found.on_failing_agents;
  for (const HostComparison& host : hosts) {
    if (host.baseline.failures + host.variant.failures == 0) continue;
    failing.baseline += host.baseline;
    failing.variant += host.variant;
  }
  if (std::none_of(hosts.begin(), hosts.end(), [](const HostComparison& host) { return host.is_informative(); })) {
    find_obstacle(found, evidence);
    return found;
  }

  weigh(found, evidence, hosts);
  found.vanishes_alone =
      (evidence.only_narrower && found.finding == PairVerdict::lower && failing.variant.failures == 0) ||
      (evidence.only_wider && found.finding == PairVerdict::higher && failing.baseline.failures == 0);
  if (found.finding == PairVerdict::undecided && evidence.interleaved)
    found.step = {.grind = evidence.grind, .where_failed = true, .until_decided = true, .runs = 1000};
  return found;
}

}  // namespace

Comparison compare_within(const GrindFacts& grind, int variant) {
  ComparisonEvidence evidence{grind.record.id,
                              grind.spec.variants[variant].name,
                              trials_by_agent(grind, 0),
                              trials_by_agent(grind, variant),
                              stored_pairs(grind, variant),
                              static_cast<int>(grind.spec.variants.size()) - 1};
  evidence.one_look = grind.record.state == GrindState::done && !grind.spec.stop.any();
  note_widths(evidence, grind, grind.spec.variants[0], grind.spec.variants[variant]);
  Comparison found = compare(evidence);
  found.runs_left_out = runs_left_out(grind, 0) + runs_left_out(grind, variant);
  return found;
}

Comparison compare_across(GrindId grind, const Arm& baseline, const Arm& arm, int comparisons) {
  ComparisonEvidence evidence{grind, arm.name, baseline.agents, arm.agents, {}, comparisons};
  for (const auto& source : arm.sources) {
    const bool is_paired = source.second > 0 &&
                           std::count(baseline.sources.begin(), baseline.sources.end(), std::pair(source.first, 0)) > 0;
    const Discordance pairs = is_paired ? stored_pairs(*source.first, source.second) : Discordance();
    evidence.pairs = {evidence.pairs.baseline_only + pairs.baseline_only,
                      evidence.pairs.variant_only + pairs.variant_only};
    evidence.interleaved = evidence.interleaved && is_paired;
  }
  const auto& [base_grind, base_variant] = baseline.sources[0];
  const auto& [own_grind, own_variant] = arm.sources[0];
  if (base_grind->spec.command == own_grind->spec.command) {
    note_widths(evidence, *base_grind, base_grind->spec.variants[base_variant], own_grind->spec.variants[own_variant]);
  }
  Comparison found = compare(evidence);
  for (const Arm* side : {&baseline, &arm}) {
    for (const auto& [source, variant] : side->sources) found.runs_left_out += runs_left_out(*source, variant);
  }
  return found;
}

}  // namespace grinder
