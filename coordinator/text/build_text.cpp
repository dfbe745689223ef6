#include "coordinator/text/build_text.hpp"

#include <fmt/core.h>

#include "coordinator/text/grind_tables.hpp"
#include "coordinator/text/grind_text.hpp"
#include "coordinator/wording/numbers.hpp"

namespace grinder {
namespace {

// "change 812, 3fa9c01d22b7, attempt 2"
std::string source_of_build(const Json& build) {
  Strings parts;
  if (!build["change"].is_null()) {
    parts.push_back("change " + text_of(build["change"]));
  } else if (!build["branch"].is_null()) {
    parts.push_back(text_of(build["branch"]));
  }
  if (!build["commit"].is_null()) parts.push_back(printable(short_hash(build["commit"].text())));
  if (build["attempt"].integer() > 1) parts.push_back("attempt " + build["attempt"].dump());
  return join(parts, ", ");
}

std::string parts_of_build(const Json& build, const Style& style) {
  std::vector<Strings> rows = {{"Shard", "Machine", "Passed", "Failed", "Labels"}};
  std::string problems;
  for (const Json& part : build["parts"].items()) {
    rows.push_back({text_of(part["shard"]), text_of(part["machine"]), with_commas(part["counts"]["passed"].integer()),
                    with_commas(part["counts"]["failed"].integer()), printable(join(part["labels"].texts(), " "))});
    for (const Json& problem : part["problems"].items())
      problems += style.doubtful("Warning: " + text_of(problem) + ".") + "\n";
  }
  return problems + (rows.size() > 2 ? "\n" + table(rows, "llrrl", style) : "");
}

}  // namespace

std::string build_text(const Json& build, const Style& style) {
  const std::string source = source_of_build(build);
  std::string text = style.bold(fmt::format("Build {} of {}{}: {}", build["id"].integer(), text_of(build["project"]),
                                            source.empty() ? "" : " (" + source + ")", text_of(build["summary"]))) +
                     "\n";
  for (const Json& failure : build["failures"].items()) {
    const std::string result = failure["result"].text() == "failed" ? style.bad("failed ") : style.doubtful("retried");
    const std::string message = shortened(text_of(failure["message"]), 120);
    text += fmt::format("  {} {}{}\n", result, text_of(failure["name"]), message.empty() ? "" : ": " + message);
  }
  if (build["more_failures"].flag()) text += style.dim("  These are only the first; its page has them all.") + "\n";
  return text + parts_of_build(build, style);
}

std::string build_list_text(const Json& page, const Style& style) {
  if (page["items"].items().empty())
    return "No build matches. A CI job stores its results with: grinder record REPORT\n";
  std::vector<Strings> rows = {{"Build", "Recorded (UTC)", "Project", "Of", ""}};
  for (const Json& build : page["items"].items()) {
    rows.push_back({build["id"].dump(), minute_of(build["recorded_at"].text()), text_of(build["project"]),
                    source_of_build(build), text_of(build["summary"])});
  }
  const std::string more = style.dim("For older ones, add --cursor " + text_of(page["next_cursor"])) + "\n";
  return table(rows, "rllll", style) + (page["next_cursor"].is_null() ? "" : more);
}

std::string red_cases_text(const Json& ranking, const Style& style) {
  const Json::Array& cases = ranking["items"].items();
  if (cases.empty())
    return "No case turned a build red in the last " + count_of(ranking["days"].integer(), "day") + ".\n";
  std::vector<Strings> rows = {{"Red builds", "On main", "Project", "Case", ""}};
  for (const Json& test : cases) {
    rows.push_back({with_commas(test["builds"].integer()), with_commas(test["on_main"].integer()),
                    text_of(test["project"]), text_of(test["name"]), test["flake"].flag() ? "flaky" : ""});
  }
  const int64_t others = ranking["count"].integer() - std::ssize(cases);
  return table(rows, "rrlll", style) + (others > 0 ? style.dim("and " + with_commas(others) + " more") + "\n" : "");
}

std::string case_history_text(const Json& history, const Style& style) {
  std::vector<Strings> rows = {{"Latest (UTC)", "", "Failed", "Of"}};
  for (const Json& entry : history["latest"].items()) {
    const bool is_build = entry["kind"].text() == "build";
    rows.push_back(
        {minute_of(entry["at"].text()), (is_build ? "CI build " : "grind ") + entry["id"].dump(),
         entry["runs"].integer() == 0 ? "skipped" : k_of_n({entry["failures"].integer(), entry["runs"].integer()}),
         is_build ? source_of_build(entry["build"]) : shortened(text_of(entry["name"]), 60)});
  }
  std::vector<Strings> failures = {{"Build", "Latest failures"}};
  for (const Json& failure : history["failures"].items())
    failures.push_back({failure["build"]["id"].dump(), shortened(text_of(failure["message"]), 120)});
  Json places = history["total"];
  places.set("by_label", history["by_label"]).set("by_agent", history["by_agent"]);
  std::string text = text_of(history["case"]) + " in " + text_of(history["project"]) + "\n\n" +
                     table(rows, "llrl", style) + machine_tables(places, "", Room(), style) +
                     (failures.size() > 1 ? "\n" + table(failures, "rl", style) : "") + "\n" +
                     style.bold(text_of(history["answer"]["text"])) + "\n";
  for (const char* part : {"where", "when"}) {
    if (!history["answer"][part].is_null()) text += text_of(history["answer"][part]) + "\n";
  }
  return text;
}

}  // namespace grinder
