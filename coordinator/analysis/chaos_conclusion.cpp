#include "coordinator/analysis/chaos_conclusion.hpp"

#include <algorithm>
#include <cmath>

#include "coordinator/statistics/draws.hpp"

namespace grinder {
namespace {

constexpr double chance_of_innocent_condition = 0.05;
// A real machine stalls for less than this all the time, so it is not worth a reader's judgement.
constexpr Seconds notable_stall = 0.02;
// About twice what it takes to name a condition that the failures need.
constexpr int64_t failures_to_name_a_condition = 30;

ConditionSet offered_by(const Variant& variant) {
  return conditions_named(variant.chaos);
}

struct Weighed {
  ChaosConclusion::Named named;
  double log_evidence = 0;
};

Weighed weigh_condition(const GrindFacts& grind, int variant, size_t condition) {
  Weighed weighed{{std::string(condition_names[condition])}};
  int64_t failures_in_company = 0;
  for (const DrawnRuns& draw : grind.draws) {
    if (draw.variant != variant || !is_counted(draw.outcome) || draw.unable[condition]) continue;
    const int64_t failures = is_failure(draw.outcome) ? draw.runs : 0;
    (draw.drawn[condition] ? weighed.named.with : weighed.named.without) += {failures, draw.runs};
    // A run that drew no other had to draw this one, so only beside others is its chance the known one.
    if (draw.drawn[condition] && draw.drawn.count() > 1) failures_in_company += failures;
  }
  weighed.log_evidence = log_evidence_of_draws(failures_in_company, weighed.named.without.failures,
                                               chance_of_drawing(condition, offered_by(grind.spec.variants[variant])));
  return weighed;
}

std::vector<ChaosConclusion::Named> named_conditions(const GrindFacts& grind, int variant) {
  size_t questions = 0;
  for (const Variant& any : grind.spec.variants) questions += offered_by(any).count() > 1 ? offered_by(any).count() : 0;
  std::vector<Weighed> supported;
  for (size_t condition = 0; condition < condition_names.size(); ++condition) {
    if (!offered_by(grind.spec.variants[variant])[condition]) continue;
    Weighed weighed = weigh_condition(grind, variant, condition);
    if (weighed.log_evidence >= std::log(static_cast<double>(questions) / chance_of_innocent_condition))
      supported.push_back(std::move(weighed));
  }
  std::stable_sort(supported.begin(), supported.end(),
                   [](auto& a, auto& b) { return a.log_evidence > b.log_evidence; });
  std::vector<ChaosConclusion::Named> named(supported.size());
  std::transform(supported.begin(), supported.end(), named.begin(), [](const Weighed& one) { return one.named; });
  return named;
}

std::optional<Seconds> least_stall_of_failures(const GrindFacts& grind, int variant) {
  std::optional<Seconds> least;
  for (const DrawnRuns& draw : grind.draws) {
    if (draw.variant == variant && is_failure(draw.outcome))
      least = std::min(least.value_or(draw.least_stall), draw.least_stall);
  }
  return least >= notable_stall ? least : std::nullopt;
}

}  // namespace

std::vector<std::pair<std::string, Tally>> tallies_by_condition(const GrindFacts& grind, std::optional<int> variant) {
  ConditionSet offered;
  for (int index = 0; index < std::ssize(grind.spec.variants); ++index) {
    if (variant.value_or(index) == index) offered |= offered_by(grind.spec.variants[index]);
  }
  std::vector<std::pair<std::string, Tally>> tallies;
  for (size_t condition = 0; condition < offered.size(); ++condition) {
    if (!offered[condition]) continue;
    Tally& tally = tallies.emplace_back(condition_names[condition], Tally()).second;
    for (const DrawnRuns& draw : grind.draws) {
      if (variant.value_or(draw.variant) == draw.variant && draw.drawn[condition] && !draw.unable[condition])
        tally[draw.outcome] += draw.runs;
    }
  }
  return tallies;
}

std::optional<ChaosConclusion> conclude_chaos(const GrindFacts& grind) {
  const std::vector<Variant>& variants = grind.spec.variants;
  ChaosConclusion found;
  int worst = 0;
  for (int index = 0; index < std::ssize(variants); ++index) {
    const int64_t failures = variants[index].is_provoked() ? grind.total_of(index).failures() : 0;
    if (failures > found.failures) std::tie(worst, found.failures) = std::pair(index, failures);
  }
  if (found.failures == 0) return std::nullopt;
  if (variants.size() > 1) found.variant = variants[worst].name;
  found.could_name = offered_by(variants[worst]).count() > 1 && !grind.spec.run_seed;
  if (found.could_name) found.named = named_conditions(grind, worst);
  const auto stalls = [](const ChaosConclusion::Named& named) {
    return named.condition == condition_names[ChaosCondition::pauses] ||
           named.condition == condition_names[ChaosCondition::freeze];
  };
  if (found.named.empty() || std::any_of(found.named.begin(), found.named.end(), stalls))
    found.least_stall = least_stall_of_failures(grind, worst);
  const bool more_would_tell = found.could_name && found.named.empty() && found.failures < failures_to_name_a_condition;
  if (more_would_tell && variants.size() == 1 && grind.record.ended_at) {
    const int64_t runs = 2 * failures_to_name_a_condition * grind.total().runs() / found.failures;
    found.step = {.grind = grind.record.id,
                  .until_failures = failures_to_name_a_condition,
                  .runs = std::min<int64_t>(runs, 1'000'000)};
  }
  return found;
}

}  // namespace grinder
