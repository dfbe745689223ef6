#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "coordinator/analysis/conclusions.hpp"
#include "coordinator/analysis/costs.hpp"

namespace grinder {
namespace {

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

// Those that ran both.
std::vector<HostComparison> common_hosts(const ComparisonEvidence& evidence) {
  std::vector<HostComparison> hosts;
  for (const auto& [agent, trials] : evidence.variant) {
    if (evidence.baseline.contains(agent)) hosts.push_back({evidence.baseline.at(agent), trials});
  }
  return hosts;
}

struct Verdict {
  PairVerdict verdict = PairVerdict::undecided;
  std::string basis;
};

Verdict weigh(const ComparisonEvidence& evidence, const std::vector<HostComparison>& hosts) {
  const PairVerdict paired = judge_pairs(evidence.pairs, evidence.comparisons);
  Verdict by_pairs{paired, fmt::format("judged on {} in which only the baseline failed, and {} in which only this did",
                                       count_of(evidence.pairs.baseline_only, "pair"), evidence.pairs.variant_only)};
  if (evidence.interleaved && !evidence.one_look) return by_pairs;
  const Tails tails = *test_within_hosts(hosts);
  const std::string p = tails.p() < 0.0001 ? "p < 0.0001" : fmt::format("p = {:.2g}", tails.p());
  if (tails.p() <= 0.05 / evidence.comparisons)
    return {tails.lower < tails.higher ? PairVerdict::lower : PairVerdict::higher, p};
  return paired == PairVerdict::similar ? by_pairs : Verdict{PairVerdict::undecided, p};
}

Json without_informative_host(const Json& json, const ComparisonEvidence& evidence, const HostComparison& common) {
  const std::string opening = evidence.name + ": no evidence. ";
  if (common.baseline.failures > 0) {
    return with_words(json, opening + fmt::format("It fails every time, like the baseline ({} against {}).",
                                                  k_of_n(common.variant), k_of_n(common.baseline)));
  }
  const auto worst =
      std::max_element(evidence.baseline.begin(), evidence.baseline.end(),
                       [](const auto& a, const auto& b) { return a.second.failures < b.second.failures; });
  const Trials own = sum_of(evidence.variant);
  if (own.runs == 0) return with_words(json, opening + "It has no counted run.");
  if (own.failures > 0)
    return with_words(json, opening + fmt::format("It failed {}, but not where the baseline ran.", k_of_n(own)));
  if (worst == evidence.baseline.end() || worst->second.failures == 0)
    return with_words(json, opening + "Neither it nor the baseline failed.");
  return with_words(json,
                    opening + fmt::format("Its {} were where the baseline has never failed; it failed most on {}.",
                                          count_of(own.runs, "clean run"), worst->first),
                    fmt::format("grinder rerun {} --on {}", evidence.grind, shell_words({quote_label(worst->first)})));
}

}  // namespace

ComparisonEvidence evidence_within(const GrindFacts& grind, int variant) {
  ComparisonEvidence evidence{grind.record.id,
                              grind.spec.variants[variant].name,
                              trials_by_agent(grind, 0),
                              trials_by_agent(grind, variant),
                              stored_pairs(grind, variant),
                              static_cast<int>(grind.spec.variants.size()) - 1};
  evidence.one_look = grind.record.state == GrindState::done && !grind.spec.stop.any();
  note_widths(evidence, grind, grind.spec.variants[0], grind.spec.variants[variant]);
  return evidence;
}

ComparisonEvidence evidence_across(GrindId grind, const Arm& baseline, const Arm& arm, int comparisons) {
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
  return evidence;
}

Json compare(const ComparisonEvidence& evidence) {
  Json json =
      Json::object({{"variant", evidence.name}, {"finding", "no_evidence"}, {"interleaved", evidence.interleaved}});
  const std::vector<HostComparison> hosts = common_hosts(evidence);
  // The counts shown are from the hosts that failed, since clean ones would only dilute them.
  HostComparison common;
  for (const HostComparison& host : hosts) {
    if (host.baseline.failures + host.variant.failures == 0) continue;
    common.baseline += host.baseline;
    common.variant += host.variant;
  }
  if (std::none_of(hosts.begin(), hosts.end(), [](const HostComparison& host) { return host.is_informative(); })) {
    return without_informative_host(json, evidence, common);
  }

  const auto [verdict, basis] = weigh(evidence, hosts);
  constexpr std::array<const char*, 4> findings = {"no_evidence", "lower", "higher", "similar"};
  const std::array<const char*, 4> claims = {common.variant.failures > 0 && common.baseline.failures > 0
                                                 ? "still fails, no evidence of a change"
                                                 : "no evidence of a change yet",
                                             "fails less often than the baseline", "fails more often than the baseline",
                                             "fails about as often as the baseline, within a factor of two"};
  const auto index = static_cast<size_t>(verdict);
  std::string text = fmt::format("{}: {}. {} against {}{} ({}).", evidence.name, claims[index], k_of_n(common.variant),
                                 k_of_n(common.baseline), hosts.size() > 1 ? " on the agents that failed" : "", basis);
  if (!evidence.interleaved)
    text += " This is weaker evidence: the runs were not interleaved, so something else may have changed between them.";
  const bool vanishes_alone =
      (evidence.only_narrower && verdict == PairVerdict::lower && common.variant.failures == 0) ||
      (evidence.only_wider && verdict == PairVerdict::higher && common.baseline.failures == 0);
  if (vanishes_alone)
    text +=
        " It never failed at one slot, so runs may share a port or path: try $GRINDER_PORT, $TMPDIR or --isolate-net.";
  const bool can_go_on = verdict == PairVerdict::undecided && evidence.interleaved;
  return with_words(
      json.set("finding", findings[index]), text,
      can_go_on ? fmt::format("grinder rerun {} --where-failed --until-decided -n 1000", evidence.grind) : "");
}

}  // namespace grinder
