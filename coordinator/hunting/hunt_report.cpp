#include "coordinator/hunting/hunt_report.hpp"

#include "coordinator/hunting/hunt_sentences.hpp"
#include "coordinator/wording/tally_json.hpp"

namespace grinder {
namespace {

Json id_or_null(GrindId id) {
  return id == 0 ? Json() : Json(id);
}

Json needs_json(const Needs& needs) {
  Json json = Json::object();
  const auto add_list = [&](const char* name, const Strings& list) {
    if (!list.empty()) json.set(name, list);
  };
  add_list("chaos", needs.chaos);
  Json places;
  for (const ListedPause& pause : needs.places) {
    const bool has_source = !pause.file.empty();
    places.push(Json::object({{"call", pause.call},
                              {"function", pause.function},
                              {"file", has_source ? Json(pause.file) : Json()},
                              {"line", has_source ? Json(pause.line) : Json()},
                              {"side", pause.after ? "after" : "before"},
                              {"seconds", pause.longest},
                              {"place", pause.place}}));
  }
  if (!places.is_null()) json.set("places", places);
  if (!needs.variant.empty()) json.set("variant", needs.variant);
  add_list("items", needs.items);
  add_list("after", needs.after);
  add_list("without", needs.without);
  for (const auto& [name, flag] :
       {std::pair("suite", needs.suite), {"alone", needs.alone}, {"company", needs.company}}) {
    if (flag) json.set(name, true);
  }
  return json;
}

Json failure_json(const Quarry& quarry) {
  return Json::object({{"signature", quarry.kind.signature},
                       {"title", quarry.kind.title},
                       {"message", quarry.kind.message},
                       {"grind", quarry.grind},
                       {"run", quarry.kind.example}});
}

}  // namespace

Json hunt_report(const HuntFindings& found, GrindId hunt, bool was_cancelled) {
  constexpr size_t most_others = 100;
  Json story = Json::array();
  for (const StoryLine& line : story_of(found, hunt))
    story.push(Json::object({{"label", line.label},
                             {"text", line.text},
                             {"grind", id_or_null(line.grind)},
                             {"command", text_or_null(line.command)},
                             {"is_advice", line.is_advice}}));
  Json others = Json::array();
  for (size_t index = 0; index < std::min(found.others.size(), most_others); ++index)
    others.push(failure_json(found.others[index]));
  Json leads = Json::array();
  for (const Lead& lead : found.leads)
    leads.push(Json::object({{"source", lead.source}, {"text", lead.text}, {"grind", lead.grind}}));
  const std::optional<HuntFinding> finding = was_cancelled ? HuntFinding::no_verdict : found.finding;
  return Json::object(
      {{"finding", finding ? Json(hunt_finding_names.at(static_cast<size_t>(*finding))) : Json()},
       {"summary", headline_of(found, was_cancelled)},
       {"failure", found.quarry ? failure_json(*found.quarry) : Json()},
       {"case", text_or_null(found.test_case)},
       {"plainly", found.plainly ? tally_json(*found.plainly) : Json()},
       {"where", found.where},
       {"needs", needs_json(found.needs)},
       {"since", found.since && found.since->is_found ? Json(found.since->items.at(0)) : Json()},
       {"recipe", found.recipe ? with_tally(Json::object({{"id", found.recipe->grind}}), found.recipe->tally) : Json()},
       {"verify", found.baseline
                      ? Json::object({{"grind", found.baseline->grind}, {"request", found.baseline->changes}})
                      : Json()},
       {"leads", leads},
       {"others", others},
       {"other_count", found.others.size()},
       {"not_done", found.left_undone},
       {"seconds", found.seconds},
       {"runs", found.runs},
       {"story", story},
       {"steps", steps_json(found.steps)}});
}

}  // namespace grinder
