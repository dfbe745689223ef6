#include "coordinator/api/conclusions_json.hpp"

#include "coordinator/api/grind_json.hpp"
#include "coordinator/wording/brief.hpp"

namespace grinder {
namespace {

// The names are in the order of the enumeration.
template <class Enumeration>
const char* name_among(std::initializer_list<const char*> names, Enumeration value) {
  return names.begin()[static_cast<size_t>(value)];
}

Json step_json(const RerunStep& step) {
  return Json::object({{"action", "rerun"}, {"grind", step.grind}, {"request", request_for(step)}});
}

Json step_json(const VerifyStep& step) {
  return Json::object({{"action", "verify"}, {"grind", step.grind}, {"request", Json::object({{"runs", step.runs}})}});
}

Json step_json(const ReplayStep& step) {
  return Json::object({{"action", "replay"}, {"grind", step.grind}, {"run", step.run}});
}

Json step_json(const ReadLogStep& step) {
  return Json::object({{"action", "log"}, {"grind", step.grind}, {"run", step.run}});
}

Json step_json(const ListCasesStep& step) {
  return Json::object({{"action", "cases"}, {"grind", step.grind}});
}

Json step_json(const FindForerunnerStep& step) {
  const Json request = Json::object({{"case", step.test_case}, {"search", Json::object({{"find", "pass"}})}});
  return Json::object({{"action", "narrow"}, {"grind", step.grind}, {"request", request}});
}

Json step_json(const ShowCommitStep& step) {
  return Json::object({{"action", "show_commit"}, {"commit", step.commit}});
}

Json with_words(Json json, const std::string& text, const std::optional<NextStep>& step) {
  json.set("text", text).set("command", step ? Json(command_for(*step)) : Json());
  json.set("step", step ? std::visit([](const auto& action) { return step_json(action); }, *step) : Json());
  return json;
}

Json suspects_at(const std::vector<SuspectConclusion>& all, size_t index) {
  return index < all.size() ? suspects_json(all[index]) : Json();
}

Json with_comparison(Json json, const Comparison& comparison) {
  json.set("variant", comparison.variant)
      .set("finding", name_among({"no_evidence", "lower", "higher", "similar"}, comparison.finding))
      .set("interleaved", comparison.interleaved)
      .set("runs_left_out", comparison.runs_left_out);
  return with_words(std::move(json), sentence_for(comparison), comparison.step);
}

Json commit_json(const std::optional<CommitNote>& commit) {
  if (!commit) return {};
  return Json::object({{"subject", commit->subject}, {"author", commit->author}, {"date", commit->date}});
}

void add_bisection(Json& json, const BisectResult& result) {
  Json candidates = Json::array();
  for (const BisectResult::Candidate& candidate : result.candidates) {
    candidates.push(Json::object({{"value", candidate.value},
                                  {"probability", candidate.probability},
                                  {"failures", candidate.trials.failures},
                                  {"runs", candidate.trials.runs},
                                  {"lacks_test", candidate.lacks_test},
                                  {"commit", commit_json(candidate.commit)}}));
  }
  json.set("confidence", result.confidence).set("range", Strings{result.first, result.last});
  json.set("skipped", result.skipped).set("candidates", candidates);
}

Json search_json(const SearchConclusion& search) {
  Json json = Json::object({{"finding", finding_names[static_cast<size_t>(search.finding)]},
                            {"culprit", nullptr},
                            {"items", nullptr},
                            {"confidence", nullptr},
                            {"needed_runs", nullptr},
                            {"control", nullptr},
                            {"commit", nullptr},
                            {"range", nullptr},
                            {"skipped", Json::array()},
                            {"candidates", Json::array()}});
  if (const auto* verify = std::get_if<VerifyResult>(&search.result)) {
    json.set("needed_runs", verify->needed_runs);
    if (verify->control) json.set("control", tally_json(verify->control->tally));
    if (search.finding == SearchFinding::fixed) json.set("confidence", 1 - false_fixed_chance);
  }
  if (const auto* bisect = std::get_if<BisectResult>(&search.result)) {
    add_bisection(json, *bisect);
    if (search.finding == SearchFinding::found)
      json.set("culprit", bisect->first).set("commit", commit_json(bisect->commit));
  }
  if (const auto* narrow = std::get_if<NarrowResult>(&search.result))
    json.set("items", narrow->items).set("confidence", narrow->confidence);
  return with_words(std::move(json), sentence_for(search), search.step);
}

Json investigation_json(const InvestigationConclusion& investigation) {
  Json comparisons = Json::array();
  for (const Comparison& comparison : investigation.comparisons) comparisons.push(with_comparison({}, comparison));
  return Json::object({{"grinds", Json::Array(investigation.grinds.begin(), investigation.grinds.end())},
                       {"suspects", investigation.suspects ? suspects_json(*investigation.suspects) : Json()},
                       {"comparisons", comparisons},
                       {"notes", notes_on(investigation)}});
}

Json statements_json(const Conclusions& conclusions) {
  Json list = Json::array();
  for (const Statement& statement : statements_of(conclusions)) {
    const char* topic =
        name_among({"search", "suspects", "comparison", "note", "ladder", "cases", "chaos"}, statement.topic);
    list.push(with_words({}, statement.text, statement.step).set("topic", topic));
  }
  return list;
}

Json ladder_json(const LadderConclusion& ladder) {
  const bool names_level = ladder.finding == LadderConclusion::Finding::needs;
  return with_words(Json::object({{"finding", name_among({"needs", "needs_no_jit", "undecided"}, ladder.finding)},
                                  {"needs", names_level ? Json(ladder.level) : Json()}}),
                    sentence_for(ladder), ladder.step);
}

Json chaos_json(const ChaosConclusion& chaos) {
  Strings conditions;
  for (const ChaosConclusion::Named& named : chaos.named) conditions.push_back(named.condition);
  const char* finding = !chaos.could_name ? "same_conditions" : conditions.empty() ? "no_evidence" : "named";
  return with_words(
      Json::object({{"finding", finding}, {"conditions", conditions}, {"least_stall_seconds", chaos.least_stall}}),
      sentence_for(chaos), chaos.step);
}

Json bursts_json(const Bursts& bursts, const Spec& spec) {
  return Json::object({{"count", bursts.count},
                       {"low", bursts.interval.low},
                       {"high", bursts.interval.high},
                       {"variant", spec.name_of_variant(bursts.variant)}});
}

Json with_suspects(const Json& list, const std::vector<SuspectConclusion>& suspects) {
  Json::Array items = list.items();
  for (size_t index = 0; index < items.size(); ++index) items[index].set("suspects", suspects_at(suspects, index));
  return items;
}

}  // namespace

Json suspects_json(const SuspectConclusion& suspects) {
  Json leaders = Json::array();
  for (const Tie& tie : suspects.leaders) leaders.push(Json::object({{"tie", tie.explanations}, {"share", tie.share}}));
  Json facts = Json::array();
  for (const DifferingFact& fact : suspects.facts)
    facts.push(Json::object({{"fact", fact.fact}, {"failing", fact.failing}, {"clean", fact.clean}}));
  const bool is_named = suspects.finding == Suspects::Finding::named;
  return with_words(Json::object({{"finding", name_among({"no_evidence", "differ", "named"}, suspects.finding)},
                                  {"tie", is_named ? suspects.leaders[0].explanations : Strings()},
                                  {"next", suspects.next_agent},
                                  {"leaders", leaders},
                                  {"facts", facts},
                                  {"variables", suspects.variables},
                                  {"runs_left_out", suspects.runs_left_out}}),
                    sentence_for(suspects), suspects.step);
}

void add_conclusions(Json& json, const GrindFacts& grind, const Conclusions& conclusions) {
  Json::Array comparisons = json["comparisons"].items();
  for (size_t index = 0; index < conclusions.comparisons.size(); ++index)
    comparisons[index] = with_comparison(std::move(comparisons[index]), conclusions.comparisons[index]);
  json.set("search", conclusions.search ? search_json(*conclusions.search) : Json());
  json.set("suspects", suspects_at(conclusions.suspects_by_variant, conclusions.worst_variant));
  json.set("by_variant", with_suspects(json["by_variant"], conclusions.suspects_by_variant));
  json.set("groups", with_suspects(json["groups"], conclusions.suspects_by_group));
  json.set("comparisons", std::move(comparisons));
  json.set("investigation", conclusions.investigation ? investigation_json(*conclusions.investigation) : Json());
  json.set("conclusions", statements_json(conclusions));
  json.set("ladder", conclusions.ladder ? ladder_json(*conclusions.ladder) : Json());
  json.set("chaos", conclusions.chaos ? chaos_json(*conclusions.chaos) : Json());
  json.set("bursts", conclusions.bursts ? bursts_json(*conclusions.bursts, grind.spec) : Json());
  const Brief brief = brief_of(grind, conclusions);
  json.set("answer", with_words(Json::object({{"details", brief.details}}), brief.answer, brief.step));
}

}  // namespace grinder
