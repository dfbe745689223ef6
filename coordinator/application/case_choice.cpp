#include "coordinator/application/case_choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "coordinator/analysis/cases.hpp"
#include "coordinator/application/search_from_grind.hpp"
#include "schema/base/error.hpp"
#include "schema/model/spec_fields.hpp"
#include "schema/reports/case_matching.hpp"

namespace grinder {
namespace {

// Nothing if the case did not run.
std::optional<Predecessors> predecessors_in(GrindId grind, RunNumber run, const std::string& name, Reader& reader) {
  Predecessors before{grind, run};
  for (CaseOfRun& test : reader.cases_of_run(grind, run).value_or(std::vector<CaseOfRun>())) {
    if (test.outcome == Outcome::empty) continue;
    before.failed = test.outcome == Outcome::fail;
    if (test.name == name) return before;
    before.names.push_back(std::move(test.name));
  }
  return std::nullopt;
}

// Some of the grind's failing runs, and its first runs of any kind.
void add_sample(std::vector<Predecessors>& sample, GrindId grind, const std::string& name, Reader& reader) {
  constexpr int64_t most = 25;
  std::set<RunNumber> numbers;
  for (const RunFilter& filter : {RunFilter{.limit = most, .failed_case = name}, RunFilter{.limit = most}}) {
    for (const RunRow& run : reader.runs(grind, filter)) numbers.insert(run.run);
  }
  for (const RunNumber run : numbers) {
    if (auto before = predecessors_in(grind, run, name, reader)) sample.push_back(std::move(*before));
  }
}

// The one with the fewest cases to choose among; null if there is none.
const Predecessors* shortest(const std::vector<Predecessors>& sample, bool failed) {
  const Predecessors* best = nullptr;
  for (const Predecessors& run : sample) {
    if (run.failed == failed && !run.names.empty() && (best == nullptr || run.names.size() < best->names.size()))
      best = &run;
  }
  return best;
}

// The nearest ones, if a spec has no room for all.
Strings as_many_as_fit(Strings names, Strings& warnings) {
  size_t bytes = 0;
  size_t count = 0;
  while (count < std::min(names.size(), max_candidates) && bytes < max_spec_bytes / 2)
    bytes += names[names.size() - ++count].size() + 8;
  if (count < names.size())
    warnings.push_back(fmt::format("only the last {} of the {} cases before it are tried",
                                   with_commas(static_cast<int64_t>(count)), with_commas(std::ssize(names))));
  names.erase(names.begin(), names.end() - static_cast<ptrdiff_t>(count));
  return names;
}

Predecessors run_to_explain(const Field& request, const Origin& origin, const std::string& name, Reader& reader) {
  const GrindId id = origin.grind.record.id;
  if (request["run"]) {
    auto chosen = predecessors_in(id, request["run"].integer(1, INT64_MAX), name, reader);
    if (!chosen) request["run"].refuse("that run did not reach the case, or its order was not recorded");
    if (chosen->names.empty()) request["run"].refuse("no case ran before this one in that run");
    return std::move(*chosen);
  }
  std::vector<Predecessors> sample;
  add_sample(sample, id, name, reader);
  // A case that ran alone has its other runs in the grind that it came from.
  if (origin.grind.spec.variants[0].alone && origin.grind.rerun_of)
    add_sample(sample, *origin.grind.rerun_of, name, reader);
  const auto failed_first = [](const Predecessors& run) { return run.failed && run.names.empty(); };
  const bool wants_pass = request["search"]["find"].json().text() == "pass" ||
                          std::any_of(sample.begin(), sample.end(), failed_first) || seems_to_need_a_forerunner(sample);
  if (const Predecessors* run = shortest(sample, !wants_pass)) return *run;
  throw BadInput(
      "case",
      wants_pass
          ? fmt::format("no run of grind {} has it pass after other cases, so there are none to choose among", id)
          : fmt::format("grind {} has recorded the order of no run in which it failed", id));
}

}  // namespace

std::string case_named(const std::string& typed, GrindId grind, Reader& reader) {
  const Strings names = reader.case_names(grind);
  if (names.empty())
    throw BadInput(
        "case", fmt::format("grind {} has no test cases. If grinder does not know its runner, give --report", grind));
  const std::vector<std::string_view> views(names.begin(), names.end());
  const CaseMatch match = match_case(typed, views);
  if (!match.name) throw BadInput("case", why_no_case(typed, match));
  return *match.name;
}

std::vector<GrindFacts> seen_by_case(std::vector<GrindFacts> grinds, const std::string& name, Reader& reader) {
  for (GrindFacts& grind : grinds) {
    if (grind.spec.test_case.empty() && grind.spec.search.kind == Search::Kind::none)
      grind = reader.seen_by_case(std::move(grind), name);
  }
  return grinds;
}

void apply_case(Draft& draft, Origin& origin, Reader& reader) {
  const Field request(draft.request);
  const Spec& old = origin.grind.spec;
  const std::string typed = request["case"] ? request["case"].text(max_case_name_bytes * 2) : old.test_case;
  if (typed.empty()) return;
  const GrindId id = origin.grind.record.id;
  // A rerun may well have other cases: of another build, or ones that a crash had kept from running.
  const bool may_be_new = draft.kind == Draft::Kind::rerun && (reader.case_names(id).empty() || old.variants[0].alone ||
                                                               request["command"] || request["ref"] || request["ship"]);
  std::string name = typed;
  if (typed != old.test_case && !may_be_new) name = case_named(typed, id, reader);
  if (!old.test_case.empty() && name != old.test_case && !may_be_new && case_named(old.test_case, id, reader) == name)
    name = old.test_case;
  if (request["case"]) draft.request.set("case", name);
  if (draft.kind == Draft::Kind::rerun && !draft.request["where_failed"].flag()) return;
  origin.investigation = seen_by_case(std::move(origin.investigation), name, reader);
  if (name == old.test_case || old.search.kind != Search::Kind::none) return;
  origin.grind = reader.seen_by_case(std::move(origin.grind), name);
  for (GrindFacts& member : origin.investigation) {
    if (member.record.id == id) member = origin.grind;
  }
}

Json search_over_cases(const Json& request, const GrindFacts& old, const Origin& origin, Reader& reader,
                       Strings& warnings) {
  // The items follow from the case, which is known only once the rest of the spec is.
  Json plain = request;
  plain.set("search", Json::object({{"group", request["search"]["group"]}, {"items", Strings{"-"}}})).erase("run");
  Json spec = search_spec("narrow", old, origin.investigation, plain);
  if (spec["case"].is_null())
    throw BadInput("search", "give the lines to narrow with --items, or a test case with --case");
  const std::string name = case_named(spec["case"].text(), origin.grind.record.id, reader);
  const Predecessors chosen = run_to_explain(Field(request), origin, name, reader);
  Json search = spec["search"];
  search.set("of", "cases").set("items", as_many_as_fit(chosen.names, warnings)).erase("find");
  if (!chosen.failed) search.set("find", "pass").erase("group");
  if (chosen.grind == origin.grind.record.id) search.set("run", chosen.run);
  for (const char* field : {"alone", "preceded_by", "shuffle"}) spec.erase(field);
  // Some runners take no order, but give the same one for the same seed.
  const RunRow run = *reader.run(chosen.grind, chosen.run);
  if (reader.spec(chosen.grind)->variants.at(run.variant).shuffle) spec.set("shuffle", true).set("run_seed", run.seed);
  return spec.set("case", name).set("search", search);
}

}  // namespace grinder
