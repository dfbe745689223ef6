#include "coordinator/text/history_text.hpp"

#include "coordinator/text/grind_tables.hpp"
#include "coordinator/text/grind_text.hpp"

namespace grinder {
namespace {

std::string history_answer_text(const Json& history, const Style& style) {
  const Json& answer = history["answer"];
  // An older coordinator gives none.
  if (answer.is_null()) return "";
  std::string text = style.bold(printable(answer["text"].text())) + "\n";
  for (const char* part : {"where", "when"}) {
    if (!answer[part].is_null()) text += printable(answer[part].text()) + "\n";
  }
  for (const Json& project : history["projects"].items())
    text +=
        "In CI builds of " + text_of(project["name"]) + " it failed " + text_of(project["text"]) + "; see --project.\n";
  if (const int64_t others = history["other_grinds"].integer())
    text += style.dim("This leaves out " + count_of(others, "grind") +
                      ": searches, verifications, chaos and repeats of one seed do not count.") +
            "\n";
  return text;
}

}  // namespace

std::string history_text(const Json& history, const Style& style) {
  if (history["by_day"].items().empty()) return history_answer_text(history, style);
  std::vector<Strings> days = {{"Day (UTC)", "Failed", ""}};
  for (const Json& day : history["by_day"].items())
    days.push_back({day["name"].text(), day["text"].text(), printable(list_some(day["changes"].texts(), 4))});
  std::vector<Strings> groups = {{"Failures", "First seen", "Last seen", "Group", ""}};
  for (const Json& group : history["groups"].items()) {
    groups.push_back({with_commas(group["count"].integer()), group["first_seen"].text(), group["last_seen"].text(),
                      text_of(group["signature"]), text_of(group["title"])});
  }
  Json places = history["total"];
  places.set("by_label", history["by_label"]).set("by_agent", history["by_agent"]);
  return table(days, "lll", style) + machine_tables(places, "", Room(), style) +
         (groups.size() > 1 ? "\n" + table(groups, "rllll", style) : "") + "\n" + history_answer_text(history, style);
}

std::string history_runs_text(const Json& page, const Style& style) {
  if (page["items"].items().empty()) return "No run matches.\n";
  std::vector<Strings> rows = {{"Grind", "Run", "Ended (UTC)", "Agent", "Outcome", ""}};
  for (const Json& item : page["items"].items()) {
    const Json& run = item["run"];
    rows.push_back({item["grind"].dump(), run["run"].dump(), minute_of(run["ended_at"].text()),
                    printable(run["agent"].text()),
                    coloured_verdict(run["outcome"].text(), run["outcome"].text(), style),
                    shortened(printable((item["title"].is_null() ? run["reason"] : item["title"]).text()), 100)});
  }
  const std::string more = style.dim("For the next ones, add --cursor " + printable(page["next_cursor"].text())) + "\n";
  return table(rows, "rrllll", style) + (page["next_cursor"].is_null() ? "" : more);
}

}  // namespace grinder
