#include "coordinator/api/history_json.hpp"

#include <algorithm>
#include <span>

#include "coordinator/analysis/breakdown.hpp"
#include "coordinator/api/conclusions_json.hpp"
#include "coordinator/api/grind_json.hpp"
#include "coordinator/wording/history_sentences.hpp"

namespace grinder {
namespace {

constexpr size_t grinds_listed = 100;

Json days_json(const History& history, const Breakdown& breakdown) {
  const std::map<int64_t, Strings> changes = fact_changes(history);
  Json days = Json::array();
  for (const auto& [day, cells] : history.cells) {
    const auto sums = breakdown.sum(cells, std::nullopt);
    days.push(tally_json(sums.total)
                  .set("name", date_of(day))
                  .set("by_label", tally_rows(sums.by_label))
                  .set("changes", changes.contains(day) ? changes.at(day) : Strings()));
  }
  return days;
}

Json latest_grinds_json(const History& history) {
  Json grinds = Json::array();
  for (const GrindHistory& grind : std::span(history.grinds).last(std::min(history.grinds.size(), grinds_listed))) {
    Tally total;
    for (const auto& cell : grind.cells) total += cell.counts;
    grinds.push(
        Json::object({{"id", grind.id}, {"started_at", iso_time(grind.started_at)}, {"total", tally_json(total)}}));
  }
  return grinds;
}

Json kinds_json(const History& history) {
  Json groups = Json::array();
  for (const GroupHistory& group : history.groups) {
    groups.push(Json::object({{"signature", group.signature},
                              {"title", group.title},
                              {"count", group.runs},
                              {"first_seen", date_of(group.first_day)},
                              {"last_seen", date_of(group.last_day)}}));
  }
  return groups;
}

Json change_json(const HistoryConclusion::Change& change) {
  const auto counts = [](const Trials& trials) {
    return Json::object({{"failures", trials.failures}, {"runs", trials.runs}});
  };
  return Json::object({{"direction", change.is_rise ? "rise" : "fall"},
                       {"grind", change.at.id},
                       {"day", date_of(change.at.day)},
                       {"earliest_grind", change.earliest.id},
                       {"latest_grind", change.latest.id},
                       {"before", counts(change.before)},
                       {"after", counts(change.after)}});
}

}  // namespace

Json history_json(const History& history, const HistoryConclusion& conclusion) {
  const Breakdown breakdown(history.machines);
  std::vector<Cell<Tally>> all;
  for (const auto& [day, cells] : history.cells) all.insert(all.end(), cells.begin(), cells.end());
  const auto sums = breakdown.sum(all, std::nullopt);
  const HistoryWords words = words_for(conclusion);
  return Json::object({{"answer", Json::object({{"text", words.answer},
                                                {"where", text_or_null(words.where)},
                                                {"when", text_or_null(words.when)}})},
                       {"suspects", conclusion.total.failures > 0 ? suspects_json(conclusion.suspects) : Json()},
                       {"change", conclusion.change ? change_json(*conclusion.change) : Json()},
                       {"total", tally_json(sums.total)},
                       {"grinds", history.grinds.size()},
                       {"other_grinds", history.other_grinds},
                       {"by_day", days_json(history, breakdown)},
                       {"by_grind", latest_grinds_json(history)},
                       {"by_label", tally_rows(sums.by_label)},
                       {"by_agent", tally_rows(sums.by_agent)},
                       {"groups", kinds_json(history)}});
}

}  // namespace grinder
