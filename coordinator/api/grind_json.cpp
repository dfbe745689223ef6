#include "coordinator/api/grind_json.hpp"

#include "coordinator/analysis/breakdown.hpp"
#include "coordinator/analysis/chaos_conclusion.hpp"
#include "coordinator/analysis/search_conclusion.hpp"
#include "coordinator/analysis/verdict.hpp"
#include "coordinator/api/measures_json.hpp"
#include "coordinator/statistics/rates.hpp"
#include "coordinator/wording/numbers.hpp"
#include "coordinator/wording/summary.hpp"

namespace grinder {
namespace {

Json named(const std::string& name) {
  return Json::object({{"name", name}});
}

Json condition_rows(const GrindFacts& grind, std::optional<int> variant) {
  Json rows = Json::array();
  for (const auto& [name, tally] : tallies_by_condition(grind, variant)) rows.push(with_tally(named(name), tally));
  return rows;
}

Json time_or_null(std::optional<Seconds> wall) {
  return wall ? Json(iso_time(*wall)) : Json();
}

// Every agent or label that ran has a row, so that the clean ones show too.
Json group_rows(const std::map<std::string, int64_t>& counts, const std::map<std::string, Tally>& tallies) {
  Json rows = Json::array();
  for (const auto& [name, tally] : tallies) {
    rows.push(named(name).set("count", counts.contains(name) ? counts.at(name) : 0).set("runs", tally.runs()));
  }
  return rows;
}

Json group_json(const FailureGroup& group, const GrindFacts& grind, const Breakdown& breakdown,
                const std::vector<Breakdown::Sums<Tally>>& variants) {
  Json by_variant = Json::array();
  for (size_t variant = 0; variant < variants.size(); ++variant) {
    const auto counts = breakdown.sum(group.cells, static_cast<int>(variant));
    by_variant.push(Json::object({{"name", grind.spec.variants[variant].name},
                                  {"count", counts.total},
                                  {"runs", variants[variant].total.runs()},
                                  {"by_agent", group_rows(counts.by_agent, variants[variant].by_agent)},
                                  {"by_label", group_rows(counts.by_label, variants[variant].by_label)}}));
  }
  return Json::object({{"signature", group.signature},
                       {"title", group.title},
                       {"count", group.runs},
                       {"example", group.example},
                       {"message", text_or_null(group.message)},
                       {"lines", group.lines},
                       {"by_variant", by_variant}});
}

Json case_counts(const std::string& name, const CaseCounts& counts) {
  return named(name)
      .set("passed", counts.passed)
      .set("failed", counts.failed)
      .set("skipped", counts.skipped)
      .set("retried", counts.retried);
}

Json case_json(const TroubledCase& test, const GrindFacts& grind, const Breakdown& breakdown) {
  const auto sums = breakdown.sum(test.cells, std::nullopt);
  const CaseCounts& total = sums.total;
  Json by_label = Json::array();
  for (const auto& [label, counts] : sums.by_label) by_label.push(case_counts(label, counts));
  std::string text = rate_text(total.failed, total.passed + total.failed);
  // "0 of 20: below 14%" would hide that it failed and was tried again.
  if (total.retried > 0) {
    text = rate_text(total.failed + total.retried, total.passed + total.failed) + ", of which " +
           with_commas(total.retried) + " passed on a retry";
  }
  return case_counts(test.name, total)
      .set("variant", grind.spec.variants[test.variant].name)
      .set("text", text)
      .set("by_label", by_label);
}

}  // namespace

Json tally_rows(const std::map<std::string, Tally>& tallies) {
  Json rows = Json::array();
  for (const auto& [name, tally] : tallies) rows.push(with_tally(named(name), tally));
  return rows;
}

Json brief_json(const GrindFacts& grind, const std::string& base_url, Seconds wall_now) {
  const GrindRecord& record = grind.record;
  const Tally total = grind.total();
  const std::optional<Verdict> verdict = verdict_of(grind);
  const std::optional<SearchConclusion> search = verdict ? conclude_search(grind) : std::nullopt;
  Json by_variant = Json::array();
  int index = 0;
  for (const Variant& variant : grind.spec.variants)
    by_variant.push(with_tally(named(variant.name), grind.total_of(index++)));
  return Json::object({{"id", record.id},
                       {"url", base_url + "/grinds/" + std::to_string(record.id)},
                       {"name", grind.spec.name},
                       {"state", state_names[static_cast<size_t>(record.state)]},
                       {"cancelling", record.cancelling && !record.ended_at},
                       {"verdict", verdict ? Json(verdict_names[static_cast<size_t>(*verdict)]) : Json()},
                       {"finding", search ? Json(finding_names[static_cast<size_t>(search->finding)]) : Json()},
                       {"summary", summary_of(grind)},
                       {"spec", with_defaults(grind.spec)},
                       {"provoked", std::ranges::any_of(grind.spec.variants, &Variant::is_provoked)},
                       {"local", !record.owner.empty()},
                       {"rerun_of", grind.rerun_of},
                       {"started_by", text_or_null(grind.started_by)},
                       {"build_number", grind.target_build == 0 ? Json() : Json(grind.target_build)},
                       {"expired", grind.expired},
                       {"in_history", grind.in_history},
                       {"created_at", iso_time(grind.created_at)},
                       {"started_at", time_or_null(record.started_at)},
                       {"ended_at", time_or_null(record.ended_at)},
                       {"planned_runs", record.planned},
                       {"finished_runs", total.finished()},
                       {"unstarted_runs", grind.unstarted_runs},
                       {"seconds_left", seconds_left(grind, wall_now)},
                       {"stopped_by", text_or_null(record.stopped_by)},
                       {"waiting", text_or_null(record.waiting)},
                       {"lost_attempts", grind.lost_attempts},
                       {"error_attempts", grind.error_attempts},
                       {"late_failures", grind.late_failures},
                       {"intermittent_errors", record.intermittent_errors},
                       {"total", with_tally(Json::object(), total)},
                       {"by_variant", by_variant}});
}

Json grind_json(const GrindFacts& grind, const std::string& base_url, Seconds wall_now) {
  const Breakdown breakdown(grind.machines);
  const auto all = breakdown.sum(grind.cells, std::nullopt);
  std::vector<Breakdown::Sums<Tally>> variants;
  Json by_variant = Json::array();
  for (const Variant& variant : grind.spec.variants) {
    const auto& sums = variants.emplace_back(breakdown.sum(grind.cells, static_cast<int>(variants.size())));
    by_variant.push(with_tally(named(variant.name), sums.total)
                        .set("by_agent", tally_rows(sums.by_agent))
                        .set("by_label", tally_rows(sums.by_label))
                        .set("by_condition", condition_rows(grind, static_cast<int>(variants.size()) - 1))
                        .set("provoked", variant.is_provoked())
                        .set("cost", cost_json(grind.measures[variants.size() - 1])));
  }
  Json groups = Json::array();
  for (const FailureGroup& group : grind.groups) groups.push(group_json(group, grind, breakdown, variants));
  Json cases = Json::array();
  for (const TroubledCase& test : grind.cases) cases.push(case_json(test, grind, breakdown));

  Json json = brief_json(grind, base_url, wall_now);
  json.set("by_variant", std::move(by_variant))
      .set("by_agent", tally_rows(all.by_agent))
      .set("by_label", tally_rows(all.by_label));
  json.set("by_condition", condition_rows(grind, std::nullopt));
  json.set("warnings", warnings_of(grind)).set("changes", grind.changes).set("first_failure", grind.first_failure);
  add_measures(json, grind);
  json.set("groups", std::move(groups)).set("cases", std::move(cases));
  json.set("case_counts", case_counts_json(grind.case_overview));
  return json;
}

Json case_counts_json(const CaseOverview& overview) {
  Json counts;
  for (size_t kind = 0; kind < case_class_names.size(); ++kind)
    counts.set(case_class_names.at(kind), overview.counts.at(kind));
  return counts;
}

}  // namespace grinder
