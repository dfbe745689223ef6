#include "coordinator/text/grind_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/text/measure_sections.hpp"
#include "coordinator/wording/numbers.hpp"
#include "schema/base/field.hpp"

namespace grinder {
namespace {

constexpr size_t max_rows = 40;
constexpr size_t max_groups = 10;

std::string text_of(const Json& value) {
  return printable(value.text());
}

std::string not_counted(const Json& tally, bool cancelled_too) {
  Strings parts;
  for (const char* outcome : {"error", "empty", "cancelled"}) {
    const int64_t count = tally["outcomes"][outcome].integer();
    if (count > 0 && (cancelled_too || std::string_view(outcome) != "cancelled"))
      parts.push_back(with_commas(count) + " " + outcome);
  }
  return join(parts, ", ");
}

std::string rate_table(const std::string& heading, Json::Array tallies, const Style& style) {
  std::stable_sort(tallies.begin(), tallies.end(),
                   [](const Json& a, const Json& b) { return a["rate"].number() > b["rate"].number(); });
  std::vector<Strings> rows = {{heading, "Failed", "Rate (95% interval)", ""}};
  for (const Json& tally : tallies) {
    if (rows.size() > max_rows) break;
    const RateWords words = rate_words(tally["failures"].integer(), tally["runs"].integer());
    const std::string rate = words.rate_and_interval();
    const std::string others = not_counted(tally, false);
    rows.push_back({text_of(tally["name"]), words.counts, tally["failures"].integer() > 0 ? style.bad(rate) : rate,
                    others.empty() ? "" : style.doubtful("not counted: " + others)});
  }
  const std::string more =
      tallies.size() > max_rows
          ? fmt::format("and {} more, none with a higher rate; --json has all\n", tallies.size() - max_rows)
          : "";
  return "\n" + table(rows, "lrll", style) + more;
}

// Labels that every run had say nothing about where it fails, so they share one line.
std::string machine_tables(const Json& variant, const std::string& suffix, const Style& style) {
  Json::Array telling;
  Strings everywhere;
  for (const Json& label : variant["by_label"].items()) {
    if (label["outcomes"] == variant["outcomes"]) {
      everywhere.push_back(text_of(label["name"]));
    } else {
      telling.push_back(label);
    }
  }
  std::string text = telling.empty() ? "" : rate_table("Label" + suffix, telling, style);
  text += rate_table("Agent" + suffix, variant["by_agent"].items(), style);
  return everywhere.empty() ? text : text + style.dim("All have the labels " + list_some(everywhere, 20)) + "\n";
}

std::string rates_text(const Json& grind, const Style& style) {
  const Json::Array& variants = grind["by_variant"].items();
  const Json::Array& agents = grind["by_agent"].items();
  std::string text;
  if (agents.size() == 1) {
    Strings labels;
    for (const Json& label : grind["by_label"].items()) labels.push_back(text_of(label["name"]));
    text += style.dim("On " + text_of(agents[0]["name"]) + (labels.empty() ? "" : " (" + list_some(labels, 20) + ")")) +
            "\n";
  }
  if (variants.size() > 1) text += rate_table("Variant", variants, style);
  for (const Json& variant : variants) {
    const bool one_machine =
        agents.size() <= 1 && std::all_of(variant["by_label"].items().begin(), variant["by_label"].items().end(),
                                          [&](const Json& label) { return label["outcomes"] == variant["outcomes"]; });
    if (!one_machine)
      text += machine_tables(variant, variants.size() > 1 ? ", " + text_of(variant["name"]) : "", style);
  }
  return text;
}

std::string candidates_text(const Json& search, const Style& style) {
  std::vector<Strings> rows = {{"Candidate", "Failed", "Chance of being the first bad"}};
  for (const Json& candidate : search["candidates"].items()) {
    if (candidate["probability"].number() < 0.005 && candidate["runs"].integer() < 5) continue;
    const Json::Array& skipped = search["skipped"].items();
    const bool is_skipped = std::find(skipped.begin(), skipped.end(), candidate["value"]) != skipped.end();
    rows.push_back(
        {text_of(candidate["value"]),
         is_skipped ? "skipped" : fmt::format("{} of {}", candidate["failures"].integer(), candidate["runs"].integer()),
         fmt::format("{:.1f}%", 100 * candidate["probability"].number())});
  }
  return rows.size() == 1 ? "" : "\n" + table(rows, "lrr", style);
}

std::string where_group_fails(const Json& group, bool name_variants) {
  Strings places;
  for (const Json& variant : group["by_variant"].items()) {
    for (const Json& agent : variant["by_agent"].items()) {
      if (agent["count"].integer() == 0) continue;
      places.push_back(fmt::format("{}{} {} of {}", text_of(agent["name"]),
                                   name_variants ? " (" + text_of(variant["name"]) + ")" : "", agent["count"].integer(),
                                   agent["runs"].integer()));
    }
  }
  return list_some(places, 4);
}

std::string groups_text(const Json& grind, const Style& style) {
  const Json::Array& groups = grind["groups"].items();
  const bool several_variants = grind["by_variant"].items().size() > 1;
  std::string text = groups.empty() ? "" : "\n" + style.dim("Failures by cause") + "\n";
  for (size_t index = 0; index < std::min(groups.size(), max_groups); ++index) {
    const Json& group = groups[index];
    text += fmt::format("{:>5}  {} {}\n", with_commas(group["count"].integer()), style.bold(text_of(group["title"])),
                        style.dim(fmt::format("(run {}, group {})", group["example"].integer(),
                                              text_of(group["signature"]).substr(0, 8))));
    if (several_variants || grind["by_agent"].items().size() > 1)
      text += "       on " + where_group_fails(group, several_variants) + "\n";
    const Json::Array& lines = group["lines"].items();
    for (size_t line = 0; line < std::min<size_t>(lines.size(), 3); ++line) {
      text += style.dim(line == 0 ? "       only in these runs: " : "                           ") +
              shortened(text_of(lines[line]), 160) + "\n";
    }
  }
  return groups.size() > max_groups ? text + fmt::format("and {} smaller groups\n", groups.size() - max_groups) : text;
}

std::string cases_text(const Json& grind, const Style& style) {
  const bool several_variants = grind["by_variant"].items().size() > 1;
  std::vector<Strings> rows = {{"Test case", several_variants ? "Variant" : "", "Failed", ""}};
  for (const Json& test : grind["cases"].items()) {
    if (rows.size() > max_groups) break;
    Strings labels;
    const int64_t troubles = test["failed"].integer() + test["retried"].integer();
    for (const Json& label : test["by_label"].items()) {
      const bool has_all = label["failed"].integer() + label["retried"].integer() == troubles;
      if (has_all && label["passed"] != test["passed"]) labels.push_back(text_of(label["name"]));
    }
    rows.push_back({shortened(text_of(test["name"]), 80), several_variants ? text_of(test["variant"]) : "",
                    test["text"].text(), labels.empty() ? "" : "all on " + list_some(labels, 4)});
  }
  const size_t more = grind["cases"].items().size() + 1 - rows.size();
  return rows.size() == 1 ? ""
                          : "\n" + table(rows, "llll", style) + (more > 0 ? fmt::format("and {} more\n", more) : "");
}

std::string measures_text(const Json& grind, const Style& style) {
  std::string text;
  for (Section& section : measure_sections(grind)) {
    for (Strings& row : section.rows) {
      for (std::string& cell : row) cell = shortened(printable(cell), 90);
    }
    text += "\n" + style.bold(printable(section.title)) + "\n" +
            (section.rows.size() > 1 ? table(section.rows, section.alignment, style) : "");
    for (const std::string& note : section.notes) text += printable(note) + "\n";
  }
  return text;
}

std::string notes_text(const Json& grind, const Style& style) {
  const Json& stop = grind["spec"]["stop"];
  const std::string& stopped_by = grind["stopped_by"].text();
  Strings uncounted;
  // Runs that a stop rule caught in a queue are of no interest.
  if (std::string runs = not_counted(grind["total"], stopped_by.empty()); !runs.empty())
    uncounted.push_back(std::move(runs));
  if (const int64_t lost = grind["lost_attempts"].integer()) uncounted.push_back(count_of(lost, "lost attempt"));
  if (const int64_t erred = grind["error_attempts"].integer())
    uncounted.push_back(count_of(erred, "attempt") + " that could not be run");

  std::string text;
  if (stopped_by == "time") text += "Stopped when its time was up.\n";
  if (stopped_by == "failures") text += "Stopped after " + count_of(stop["failures"].integer(), "failure") + ".\n";
  if (stopped_by == "passes") text += "Stopped after " + count_of(stop["passes"].integer(), "passing run") + ".\n";
  if (!uncounted.empty()) text += "Not in the rates: " + join(uncounted, ", ") + ".\n";
  if (!grind["waiting"].is_null() && !grind["started_at"].is_null())
    text += "Waiting: " + text_of(grind["waiting"]) + "\n";
  for (const Json& warning : grind["warnings"].items()) text += style.doubtful("Warning: ") + text_of(warning) + "\n";
  return text.empty() ? "" : "\n" + text;
}

}  // namespace

std::string coloured_verdict(const std::string& verdict, const std::string& text, const Style& style) {
  if (verdict == "passed" || verdict == "pass") return style.good(text);
  const bool is_bad =
      verdict == "flaky" || verdict == "failed" || verdict == "fail" || verdict == "crash" || verdict == "timeout";
  return is_bad ? style.bad(text) : verdict.empty() ? text : style.doubtful(text);
}

std::string grind_text(const Json& grind, const std::string& connection, const Style& style) {
  std::string text = fmt::format("Grind {}: {}", grind["id"].integer(), shortened(text_of(grind["name"]), 200));
  if (!grind["spec"]["on"].is_null()) text += ", on " + text_of(grind["spec"]["on"]);
  text += "\n" + style.bold(coloured_verdict(grind["verdict"].text(), text_of(grind["summary"]), style)) + "\n";
  for (const Json& conclusion : grind["conclusions"].items()) {
    const std::string command = text_of(conclusion["command"]);
    if (conclusion["text"] != grind["summary"]) text += text_of(conclusion["text"]) + "\n";
    const bool is_for_git = conclusion["step"]["action"].text() == "show_commit";
    if (!command.empty()) text += style.dim("  Next: ") + command + (is_for_git ? "" : connection) + "\n";
  }
  const bool mixes_candidates = !grind["search"].is_null() && grind["search"]["needed_runs"].is_null();
  return text + (mixes_candidates ? candidates_text(grind["search"], style) : rates_text(grind, style)) +
         groups_text(grind, style) + cases_text(grind, style) + measures_text(grind, style) + notes_text(grind, style);
}

std::string history_text(const Json& history, const Style& style) {
  std::vector<Strings> days = {{"Day (UTC)", "Failed", ""}};
  for (const Json& day : history["by_day"].items())
    days.push_back({day["name"].text(), day["text"].text(), printable(list_some(Field(day["changes"]).texts(), 4))});
  std::vector<Strings> groups = {{"Failures", "First seen", "Last seen", ""}};
  for (const Json& group : history["groups"].items()) {
    groups.push_back({with_commas(group["count"].integer()), group["first_seen"].text(), group["last_seen"].text(),
                      text_of(group["title"])});
  }
  const Json::Array& labels = history["by_label"].items();
  return table(days, "lll", style) + (labels.empty() ? "" : rate_table("Label", labels, style)) +
         (groups.size() > 1 ? "\n" + table(groups, "rlll", style) : "");
}

std::string changes_text(const Json& grind) {
  std::string text;
  const auto shown = [](const Json& value) {
    return value.is_null() ? "(unset)" : shortened(printable(value.dump()), 200);
  };
  for (const Json& change : grind["changes"].items()) {
    text += fmt::format("  {}: {} -> {}\n", change["field"].text(), shown(change["from"]), shown(change["to"]));
  }
  return text;
}

std::string log_excerpt(std::string_view log, size_t lines) {
  const auto all = split(log.substr(0, log.find_last_not_of(" \t\r\n") + 1), '\n');
  std::string text;
  for (size_t line = all.size() - std::min(lines, all.size()); line < all.size() && !trimmed(log).empty(); ++line) {
    text += "  | " + shortened(printable(all[line]), 300) + "\n";
  }
  return text;
}

}  // namespace grinder
