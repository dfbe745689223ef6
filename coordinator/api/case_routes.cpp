#include <algorithm>

#include "coordinator/analysis/breakdown.hpp"
#include "coordinator/analysis/cases.hpp"
#include "coordinator/api/grind_json.hpp"
#include "coordinator/api/routes.hpp"
#include "coordinator/wording/sentences.hpp"
#include "schema/base/error.hpp"

namespace grinder::routes {
namespace {

// The cases that fail with one are its neighbours in the ranking, so a large cluster costs little.
Json companions_of(size_t index, const std::vector<CaseSummary>& ranked) {
  constexpr size_t most_named = 20;
  const auto is_companion = [&](const CaseSummary& other) { return fail_together(ranked[index], other); };
  const auto own = ranked.begin() + static_cast<ptrdiff_t>(index);
  if (!is_companion(*own)) return {};
  const auto first = std::partition_point(ranked.begin(), own, std::not_fn(is_companion));
  const auto end = std::partition_point(own, ranked.end(), is_companion);
  Strings names;
  for (auto other = first; other != end && names.size() < most_named; ++other) {
    if (other != own) names.push_back(other->counts.name);
  }
  return names.empty() ? Json() : Json::object({{"count", end - first - 1}, {"names", names}});
}

Json case_item(size_t index, const CaseFacts& test, const CasePage& page, const Breakdown& breakdown,
               const Spec& spec) {
  const CaseSummary& summary = page.ranked[index];
  std::vector<Cell<Tally>> cells;
  cells.reserve(test.cells.size());
  for (const Cell<CaseCounts>& cell : test.cells) cells.push_back({cell.variant, cell.machine, tally_of(cell.counts)});
  const auto sums = breakdown.sum(cells, summary.variant);
  Json groups = Json::array();
  for (const FailureGroup& group : test.groups) {
    if (const int64_t count = breakdown.sum(group.cells, summary.variant).total; count > 0)
      groups.push(Json::object(
          {{"signature", group.signature}, {"title", group.title}, {"count", count}, {"example", group.example}}));
  }
  Json item = Json::object(
      {{"name", test.name}, {"class", case_class_names.at(static_cast<size_t>(class_of(summary.counts)))}});
  const Json tally = tally_json(sums.total);
  for (const auto& [name, value] : tally.members()) item.set(name, value);
  // For a case that never failed, these would only repeat the grind's own tables.
  const bool has_failed = sums.total.failures() > 0;
  return item.set("variant", spec.variants.at(summary.variant).name)
      .set("retried", summary.counts.retried)
      .set("by_agent", has_failed ? tally_rows(sums.by_agent) : Json::array())
      .set("by_label", has_failed ? tally_rows(sums.by_label) : Json::array())
      .set("groups", groups)
      .set("example", test.example)
      .set("together", companions_of(index, page.ranked));
}

}  // namespace

Answer list_cases(const ApiCall& call) {
  const auto reader = call.api.readers.borrow();
  const Spec spec = call.spec_of_grind(*reader);
  const auto limit = static_cast<size_t>(call.integer_parameter("limit", 1, 10'000).value_or(100));
  const auto start = static_cast<size_t>(call.integer_parameter("cursor", 0, INT64_MAX).value_or(0));
  const auto wanted = call.choice_parameter<CaseClass>("class", case_class_names);
  const std::string text = lower_case(trimmed(call.request.parameter("q")));
  size_t matches = 0;
  const CasePage page =
      reader->cases(call.numbers[0], call.variant_parameter(spec), [&](const std::vector<CaseSummary>& ranked) {
        CasePlaces selected;
        for (size_t index = 0; index < ranked.size(); ++index) {
          const CaseCounts& counts = ranked[index].counts;
          if (class_of(counts) != wanted.value_or(class_of(counts)) ||
              (!text.empty() && lower_case(counts.name).find(text) == std::string::npos))
            continue;
          if (matches++ >= start && selected.size() < limit) selected.push_back(index);
        }
        return selected;
      });
  const Breakdown breakdown(page.machines);
  Json items = Json::array();
  for (const auto& [index, test] : page.shown) items.push(case_item(index, test, page, breakdown, spec));
  const CaseOverview overview = overview_of(page.ranked);
  const size_t end = start + page.shown.size();
  return json_response(Json::object({{"items", std::move(items)},
                                     {"next_cursor", end < matches ? Json(std::to_string(end)) : Json()},
                                     {"matches", matches},
                                     {"counts", case_counts_json(overview)},
                                     {"summary", sentence_for(overview)}}));
}

Answer list_cases_of_run(const ApiCall& call) {
  const auto reader = call.api.readers.borrow();
  const RunRow run = call.run(*reader);
  const auto cases = reader->cases_of_run(call.numbers[0], run.run);
  if (!cases) throw HttpError(404, "no test cases were recorded for run " + std::to_string(run.run));
  Json items = Json::array();
  for (const CaseOfRun& test : *cases) {
    const char* result = test.outcome == Outcome::fail   ? "failed"
                         : test.outcome == Outcome::pass ? "passed"
                                                         : "skipped";
    items.push(Json::object({{"name", test.name}, {"result", result}}));
  }
  return json_response(Json::object({{"items", std::move(items)}, {"next_cursor", nullptr}}));
}

}  // namespace grinder::routes
