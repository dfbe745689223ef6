#include "coordinator/text/grind_tables.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/text/candidates.hpp"
#include "coordinator/wording/numbers.hpp"

namespace grinder {
namespace {

std::string rates_in_order(const std::string& heading, const Json::Array& tallies, const Style& style) {
  std::vector<Strings> rows = {{heading, "Failed", "Rate (95% interval)", ""}};
  for (const Json& tally : tallies) {
    const RateWords words = rate_words(tally["failures"].integer(), tally["runs"].integer());
    const std::string rate = words.rate_and_interval();
    const std::string others = not_counted(tally, false);
    rows.push_back({text_of(tally["name"]), words.counts, tally["failures"].integer() > 0 ? style.bad(rate) : rate,
                    others.empty() ? "" : style.doubtful("not counted: " + others)});
  }
  return "\n" + table(rows, "lrll", style);
}

std::string section_body(Section section, const Style& style) {
  for (Strings& row : section.rows) {
    for (std::string& cell : row) cell = shortened(printable(cell), 90);
  }
  std::string text = section.rows.size() > 1 ? table(section.rows, section.alignment, style) : "";
  for (const std::string& note : section.notes) text += printable(note) + "\n";
  return text;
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

}  // namespace

std::string not_counted(const Json& tally, bool cancelled_too) {
  Strings parts;
  for (const char* outcome : {"error", "empty", "cancelled"}) {
    const int64_t count = tally["outcomes"][outcome].integer();
    if (count > 0 && (cancelled_too || std::string_view(outcome) != "cancelled"))
      parts.push_back(with_commas(count) + " " + outcome);
  }
  return join(parts, ", ");
}

std::string rate_table(const std::string& heading, Json::Array tallies, size_t most_rows, const Style& style) {
  std::stable_sort(tallies.begin(), tallies.end(),
                   [](const Json& a, const Json& b) { return a["rate"].number() > b["rate"].number(); });
  if (tallies.size() <= most_rows) return rates_in_order(heading, tallies, style);
  const std::string more = fmt::format("and {} more, none with a higher rate\n", tallies.size() - most_rows);
  tallies.resize(most_rows);
  return rates_in_order(heading, tallies, style) + more;
}

std::string machine_tables(const Json& variant, const std::string& suffix, const Room& room, const Style& style) {
  const std::string agents = rate_table("Agent" + suffix, variant["by_agent"].items(), room.rows, style);
  Json::Array telling;
  Strings everywhere;
  for (const Json& label : variant["by_label"].items()) {
    if (label["outcomes"] == variant["outcomes"]) {
      everywhere.push_back(text_of(label["name"]));
    } else {
      telling.push_back(label);
    }
  }
  const std::string text = (telling.empty() ? "" : rate_table("Label" + suffix, telling, room.rows, style)) + agents;
  return everywhere.empty() ? text : text + style.dim("All have the labels " + list_some(everywhere, 20)) + "\n";
}

std::string rates_text(const Json& grind, const Room& room, const Style& style) {
  if (mixes_candidates(grind)) {
    const std::string body = section_body(candidates_section(grind, room.rows), style);
    return body.empty() ? "" : "\n" + body;
  }
  const Json::Array& variants = grind["by_variant"].items();
  const Json::Array& agents = grind["by_agent"].items();
  std::string text;
  if (agents.size() == 1) {
    Strings labels;
    for (const Json& label : grind["by_label"].items()) labels.push_back(text_of(label["name"]));
    text += style.dim("On " + text_of(agents[0]["name"]) + (labels.empty() ? "" : " (" + list_some(labels, 20) + ")")) +
            "\n";
  }
  // A ladder's rungs are the evidence for its answer, so they keep their order and none is cut.
  if (!grind["ladder"].is_null()) {
    text += rates_in_order("Variant", variants, style);
  } else if (variants.size() > 1) {
    text += rate_table("Variant", variants, room.rows, style);
  }
  const auto has_fewer_failures = [](const Json& a, const Json& b) {
    return a["failures"].integer() < b["failures"].integer();
  };
  const auto worst = std::max_element(variants.begin(), variants.end(), has_fewer_failures);
  for (const Json& variant : variants) {
    const bool one_machine =
        agents.size() <= 1 && std::all_of(variant["by_label"].items().begin(), variant["by_label"].items().end(),
                                          [&](const Json& label) { return label["outcomes"] == variant["outcomes"]; });
    if (!one_machine && (room.for_each_variant || (&variant == &*worst && grind["ladder"].is_null())))
      text += machine_tables(variant, variants.size() > 1 ? ", " + text_of(variant["name"]) : "", room, style);
  }
  return text;
}

std::string conditions_text(const Json& grind, const Room& room, const Style& style) {
  const Json::Array& variants = grind["by_variant"].items();
  std::string text;
  for (const Json& variant : mixes_candidates(grind) ? Json::Array() : variants) {
    const Json::Array& conditions = variant["by_condition"].items();
    if (conditions.size() < 2) continue;
    const std::string suffix = variants.size() > 1 ? ", " + text_of(variant["name"]) : "";
    text += rate_table("Condition" + suffix, conditions, room.rows, style);
  }
  return text;
}

std::string groups_text(const Json& grind, const Room& room, const Style& style) {
  const Json::Array& groups = grind["groups"].items();
  const bool several_variants = grind["by_variant"].items().size() > 1;
  std::string text = groups.empty() ? "" : "\n" + style.dim("Failures by cause") + "\n";
  for (size_t index = 0; index < std::min(groups.size(), room.groups); ++index) {
    const Json& group = groups[index];
    text += fmt::format("{:>5}  {} {}\n", with_commas(group["count"].integer()), style.bold(text_of(group["title"])),
                        style.dim(fmt::format("(run {}, group {})", group["example"].integer(),
                                              text_of(group["signature"]).substr(0, 8))));
    if (room.lines_of_a_group > 0 && !mixes_candidates(grind) &&
        (several_variants || grind["by_agent"].items().size() > 1))
      text += "       on " + where_group_fails(group, several_variants) + "\n";
    const Json::Array& lines = group["lines"].items();
    for (size_t line = 0; line < std::min<size_t>(lines.size(), room.lines_of_a_group); ++line) {
      text += style.dim(line == 0 ? "       only in these runs: " : "                           ") +
              shortened(text_of(lines[line]), 160) + "\n";
    }
  }
  return groups.size() > room.groups
             ? text + "and " + count_of(static_cast<int64_t>(groups.size() - room.groups), "smaller group") + "\n"
             : text;
}

std::string cases_text(const Json& grind, const Room& room, const Style& style) {
  if (mixes_candidates(grind)) return "";
  const bool several_variants = grind["by_variant"].items().size() > 1;
  std::vector<Strings> rows = {{"Test case", several_variants ? "Variant" : "", "Failed", ""}};
  for (const Json& test : grind["cases"].items()) {
    if (rows.size() > room.groups) break;
    Strings labels;
    const int64_t troubles = test["failed"].integer() + test["retried"].integer();
    for (const Json& label : test["by_label"].items()) {
      const bool has_all = label["failed"].integer() + label["retried"].integer() == troubles;
      if (has_all && label["passed"] != test["passed"]) labels.push_back(text_of(label["name"]));
    }
    rows.push_back({shortened(text_of(test["name"]), 80), several_variants ? text_of(test["variant"]) : "",
                    test["text"].text(), labels.empty() ? "" : "all on " + list_some(labels, 4)});
  }
  const auto troubled =
      static_cast<size_t>(grind["case_counts"]["flaky"].integer() + grind["case_counts"]["broken"].integer());
  const size_t more = std::max(troubled, grind["cases"].items().size()) + 1 - rows.size();
  return rows.size() == 1
             ? ""
             : "\n" + table(rows, "llll", style) +
                   (more > 0 ? fmt::format("and {} more: grinder cases {}\n", more, grind["id"].integer()) : "");
}

std::string measures_text(const Json& grind, const Room& room, const Style& style) {
  std::string text;
  // Counts are never cut, and they mean little without the times beside them.
  for (const Section& section : measure_sections(grind, room.for_costs || !grind["counts"].items().empty()))
    text += "\n" + style.bold(printable(section.title)) + "\n" + section_body(section, style);
  return text;
}

}  // namespace grinder
