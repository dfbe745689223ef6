#include "coordinator/application/step_results.hpp"

#include <algorithm>

#include "coordinator/analysis/investigation.hpp"
#include "coordinator/hunting/jvm_logs.hpp"
#include "coordinator/wording/sentences.hpp"

namespace grinder {
namespace {

constexpr int64_t failing_runs_read = 40;

// Each title is a group, with a signature of its own.
std::vector<FailureGroup> groups_by_wording(const GrindFacts& grind, Reader& reader) {
  std::vector<FailureGroup> groups = reader.wordings_of_case(grind.record.id, grind.spec.test_case);
  for (FailureGroup& group : groups) group.signature += " " + group.title;
  return groups.empty() ? grind.groups : groups;
}

SettingResult setting_result(const GrindFacts& grind, const std::vector<FailureGroup>& groups, int variant) {
  SettingResult result;
  for (const Cell<Tally>& cell : grind.cells) {
    if (cell.variant != variant) continue;
    result.uncounted += cell.counts.uncounted();
    if (cell.counts.runs() > 0)
      result.agents[grind.machines.at(cell.machine).name] += {cell.counts.failures(), cell.counts.runs()};
  }
  for (const FailureGroup& group : groups) {
    for (const Cell<int64_t>& cell : group.cells) {
      if (cell.variant == variant)
        result.by_signature[group.signature][grind.machines.at(cell.machine).name] += cell.counts;
    }
  }
  return result;
}

Sightings sightings_in(const Step& step, const GrindFacts& grind, Reader& reader) {
  const GrindId id = grind.record.id;
  Sightings sightings{grind.is_seen_by_case ? grind.spec.test_case : ""};
  const std::vector<FailureGroup> groups = step.goes_by_wording ? groups_by_wording(grind, reader) : grind.groups;
  for (const FailureGroup& group : groups) sightings.kinds.push_back(kind_of_group(grind, group, reader));
  const std::vector<Variant>& variants = grind.spec.variants;
  for (size_t setting = 0; setting < step.settings.size(); ++setting) {
    const auto own = std::find_if(variants.begin(), variants.end(),
                                  [&](const Variant& variant) { return variant.name == variant_of(step, setting); });
    const int variant = own == variants.end() ? 0 : static_cast<int>(own - variants.begin());
    SettingResult& own_result = sightings.settings.emplace_back(setting_result(grind, groups, variant));
    if (own_result.uncounted > 0) own_result.without_test = reader.runs_without_test(id, variant);
    if (groups.empty() || step.goes_by_wording) continue;
    for (const RunRow& run : reader.runs(id, failures_in(grind, variant, failing_runs_read))) {
      // A run's own signature is that of its whole suite.
      sightings.failing_runs.push_back({setting, grind.is_seen_by_case ? grind.groups[0].signature : run.signature,
                                        run.seed, run.chaos.value_or(ChaosRecord())});
    }
  }
  return sightings;
}

Strings cases_to_look_at(const GrindFacts& grind, const Strings& wanted) {
  constexpr size_t most_of_the_worst = 6;
  Strings names;
  for (const TroubledCase& troubled : grind.cases) {
    const bool is_wanted =
        names.size() < most_of_the_worst || std::count(wanted.begin(), wanted.end(), troubled.name) > 0;
    if (is_wanted && std::count(names.begin(), names.end(), troubled.name) == 0) names.push_back(troubled.name);
  }
  return names;
}

Strings order_in(GrindId grind, int variant, Reader& reader) {
  Strings names;
  const RunFilter filter{.limit = 1, .outcomes = {Outcome::pass, Outcome::fail}, .variant = variant};
  for (const RunRow& run : reader.runs(grind, filter)) {
    for (CaseOfRun& test : reader.cases_of_run(grind, run.run).value_or(std::vector<CaseOfRun>())) {
      if (test.outcome != Outcome::empty) names.push_back(std::move(test.name));
    }
  }
  return names;
}

void add_times(StepResult& result, const GrindFacts& grind) {
  Histogram passes;
  Histogram failures;
  for (const VariantMeasures& measures : grind.measures) {
    for (const auto& [agent, costs] : measures.costs) {
      passes += costs.passes[Costs::wall];
      failures += costs.failures[Costs::wall];
    }
  }
  if (const Histogram& typical = passes.runs() > 0 ? passes : failures; typical.runs() > 0)
    result.slowest_pass = typical.quantile(1);
  Histogram ended = passes;
  ended += failures;
  const int64_t timeouts = result.total[Outcome::timeout];
  const Seconds sum = (ended.runs() > 0 ? ended.mean() * static_cast<double>(ended.runs()) : 0) +
                      static_cast<double>(timeouts) * grind.spec.variants[0].timeout;
  result.pace = sum / static_cast<double>(std::max<int64_t>(1, ended.runs() + timeouts));
}

void add_jvm_signs(StepResult& result, const GrindFacts& grind, Reader& reader) {
  const GrindId id = grind.record.id;
  std::vector<RunRow> runs =
      reader.runs(id, {.limit = 1, .outcomes = {Outcome::fail, Outcome::crash, Outcome::timeout}});
  if (runs.empty()) runs = reader.runs(id, {.limit = 1, .outcomes = {Outcome::pass}});
  if (runs.empty()) return;
  const std::string log = reader.log(id, runs[0].log);
  result.shows_java = has_java_frames(log);
  if (!grind.spec.variants[0].jit.empty()) result.compiled_methods = compiled_methods_in(log);
}

SearchResult search_result(const SearchConclusion& search) {
  SearchResult result{.is_found = search.finding == SearchFinding::found, .sentence = sentence_for(search)};
  if (const auto* narrowing = std::get_if<NarrowResult>(&search.result)) {
    result.items = narrowing->items;
    result.confidence = narrowing->confidence;
  } else if (const auto* bisection = std::get_if<BisectResult>(&search.result)) {
    result.items = {bisection->first};
    result.confidence = bisection->confidence;
    if (bisection->commit) result.subject = bisection->commit->subject;
  }
  return result;
}

}  // namespace

Spending spending_of(const GrindFacts& grind) {
  const GrindRecord& record = grind.record;
  const Tally total = grind.total();
  return {record.started_at && record.ended_at ? std::max(0.0, *record.ended_at - *record.started_at) : 0,
          total.runs() + total.uncounted()};
}

FailureKind kind_of_group(const GrindFacts& grind, const FailureGroup& group, Reader& reader) {
  const std::optional<RunRow> example =
      grind.is_seen_by_case ? std::nullopt : reader.run(grind.record.id, group.example);
  return {group.signature, group.title, group.message, example && example->outcome == Outcome::timeout, group.example};
}

StepResult result_of_step(const Step& step, const GrindFacts& grind, const Strings& wanted_cases, Reader& reader) {
  const Spending spent = spending_of(grind);
  StepResult result{.id = grind.record.id,
                    .problem = grind.first_uncounted_reason,
                    .seconds = spent.seconds,
                    .runs = spent.runs,
                    .total = grind.total(),
                    .whole = sightings_in(step, grind, reader),
                    .case_count = grind.case_overview.total()};
  add_times(result, grind);
  if (const std::optional<SearchConclusion> search = conclude_search(grind)) {
    result.search = search_result(*search);
    result.search->seed = grind.spec.run_seed;
    return result;
  }
  Strings names = step.judged_cases;
  if (names.empty() && grind.spec.test_case.empty() && result.case_count > 1)
    names = cases_to_look_at(grind, wanted_cases);
  for (const std::string& name : names)
    result.cases.push_back(sightings_in(step, reader.seen_by_case(grind, name), reader));
  for (int variant = 0; step.reads_orders && variant < std::ssize(grind.spec.variants); ++variant)
    result.orders.push_back(order_in(grind.record.id, variant, reader));
  for (const auto& [id, machine] : grind.machines) result.machines.push_back(machine);
  const Sources own = {{&grind, 0}};
  result.dependence = {failures_per_episode(own), overdispersion_of(own)};
  add_jvm_signs(result, grind, reader);
  return result;
}

}  // namespace grinder
