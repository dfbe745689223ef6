#include "coordinator/api/measures_json.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "coordinator/analysis/costs.hpp"
#include "coordinator/analysis/counts.hpp"
#include "coordinator/wording/measures.hpp"

namespace grinder {
namespace {

constexpr size_t functions_listed = 25;

Json comparison_json(const GrindFacts& grind, int variant) {
  CostRatios ratios = cost_ratios(grind.measures[0], grind.measures[variant]);
  // The two profilers count the same program differently.
  if (grind.spec.variants[variant].tool != grind.spec.variants[0].tool) ratios.instructions.reset();
  const std::optional<Crowding> crowding = crowding_of(grind, variant, ratios);
  const std::optional<ScaledLimit> limit = scaled_limit(grind, variant);
  return Json::object({{"variant", grind.spec.variants[variant].name},
                       {"agents", ratios.agents},
                       {"time_ratio", ratios.time},
                       {"p95_ratio", ratios.time_p95},
                       {"cpu_ratio", ratios.cpu},
                       {"memory_ratio", ratios.memory},
                       {"instruction_ratio", ratios.instructions},
                       {"limit_scale", limit ? Json(limit->scale) : Json()},
                       {"crowding", crowding ? Json(crowding_text(*crowding)) : Json()}});
}

Json varying_json(std::vector<FunctionCounts> varying) {
  varying.resize(std::min(varying.size(), functions_listed));
  Json list = Json::array();
  for (const FunctionCounts& function : varying) {
    list.push(Json::object({{"function", function.self.name},
                            {"min", function.self.min},
                            {"max", function.self.max},
                            {"loader", function.in_loader}}));
  }
  return list;
}

void add_counts(Json& list, const std::string& variant, const std::string& agent, const Counts& counts) {
  for (const CountRange& event : counts.events) {
    const bool is_first = &event == counts.events.data();
    const std::vector<FunctionCounts> varying = is_first ? varying_functions(counts) : std::vector<FunctionCounts>();
    list.push(Json::object({{"variant", variant},
                            {"agent", agent},
                            {"event", event.name},
                            {"runs", event.runs},
                            {"min", event.min},
                            {"max", event.max},
                            {"deterministic", is_deterministic(event)},
                            {"varying", varying_json(varying)},
                            {"varying_count", varying.size()},
                            {"loader_share", is_first ? Json(loader_share(counts)) : Json()},
                            {"text", counts_text(counts, event)}}));
  }
}

Json raw_json(const VariantMeasures& measures) {
  const std::vector<RawProfile>& kept = measures.raw_profiles;
  if (kept.empty()) return {};
  const auto distance = [&](const RawProfile& profile) {
    return std::abs(profile.count - measures.median_count.value_or(0));
  };
  const auto median = std::min_element(kept.begin(), kept.end(),
                                       [&](const auto& a, const auto& b) { return distance(a) < distance(b); });
  return Json::object({{"lowest", kept.front().run}, {"median", median->run}, {"highest", kept.back().run}});
}

// On one agent: of those that also ran the reference variant, the one with most runs.
Json profile_json(const GrindFacts& grind, size_t variant, size_t reference) {
  const auto& own = grind.measures[variant].counts;
  const auto& other = grind.measures[reference].counts;
  const auto merit = [&](const auto& entry) {
    return std::pair(other.contains(entry.first), entry.second.events[0].runs);
  };
  const auto& [agent, counts] =
      *std::max_element(own.begin(), own.end(), [&](const auto& a, const auto& b) { return merit(a) < merit(b); });

  Json functions = Json::array();
  for (const MeanCost& cost : costliest_functions(counts, functions_listed)) {
    functions.push(Json::object({{"function", cost.function},
                                 {"self", std::llround(cost.self)},
                                 {"inclusive", cost.inclusive ? Json(std::llround(*cost.inclusive)) : Json()},
                                 {"loader", cost.in_loader}}));
  }
  const bool is_compared = variant != reference && other.contains(agent);
  const std::vector<CostChange> changes =
      is_compared ? profile_difference(other.at(agent), counts) : std::vector<CostChange>();
  Json difference = Json::array();
  for (const CostChange& change : std::span(changes).first(std::min(changes.size(), functions_listed))) {
    difference.push(Json::object({{"function", change.function},
                                  {"loader", change.in_loader},
                                  {"before", std::llround(change.before)},
                                  {"after", std::llround(change.after)}}));
  }
  const CountRange& event = counts.events[0];
  return Json::object({{"variant", grind.spec.variants[variant].name},
                       {"agent", agent},
                       {"event", event.name},
                       {"runs", event.runs},
                       {"total", std::llround(event.sum / static_cast<double>(event.runs))},
                       {"functions", functions},
                       {"function_count", counts.functions.size()},
                       {"functions_ranked", std::min(counts.functions.size(), functions_listed)},
                       {"compared_with", is_compared ? Json(grind.spec.variants[reference].name) : Json()},
                       {"difference", difference},
                       {"difference_count", changes.size()},
                       {"raw", raw_json(grind.measures[variant])}});
}

}  // namespace

Json cost_json(const VariantMeasures& measures) {
  Costs::Histograms all;
  int64_t failing_runs = 0;
  for (const auto& [agent, costs] : measures.costs) {
    if (costs.passes[Costs::wall].runs() == 0) failing_runs += costs.failures[Costs::wall].runs();
    for (size_t measure = 0; measure < all.size(); ++measure) all[measure] += costs.typical()[measure];
  }
  if (all[Costs::wall].runs() == 0) return {};
  Json slowest = Json::array();
  for (const SlowRun& run : measures.slowest)
    slowest.push(
        Json::object({{"run", run.run}, {"agent", run.agent}, {"seconds", std::round(run.seconds * 1e6) / 1e6}}));
  return Json::object({{"runs", all[Costs::wall].runs()},
                       {"failing_runs", failing_runs},
                       {"median_seconds", all[Costs::wall].median()},
                       {"p95_seconds", all[Costs::wall].quantile(0.95)},
                       {"median_cpu_seconds", all[Costs::cpu].median()},
                       {"median_peak_bytes", std::llround(all[Costs::memory].median())},
                       {"p95_peak_bytes", std::llround(all[Costs::memory].quantile(0.95))},
                       {"slowest", slowest}});
}

void add_measures(Json& json, const GrindFacts& grind) {
  Json comparisons = Json::array();
  Json counts = Json::array();
  Json profiles = Json::array();
  std::map<std::string, size_t> first_with_tool;
  for (size_t variant = 0; variant < grind.measures.size(); ++variant) {
    if (variant > 0) comparisons.push(comparison_json(grind, static_cast<int>(variant)));
    for (const auto& [agent, counted] : grind.measures[variant].counts)
      add_counts(counts, grind.spec.variants[variant].name, agent, counted);
    if (grind.measures[variant].counts.empty()) continue;
    profiles.push(profile_json(grind, variant,
                               first_with_tool.try_emplace(grind.spec.variants[variant].tool, variant).first->second));
  }
  json.set("comparisons", std::move(comparisons)).set("counts", std::move(counts)).set("profiles", std::move(profiles));
  json.set("differing_variables", grind.differing_variables);
}

}  // namespace grinder
