#include "coordinator/text/measure_sections.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "coordinator/wording/numbers.hpp"
#include "schema/base/field.hpp"
#include "schema/model/duration.hpp"

namespace grinder {
namespace {

constexpr size_t functions_shown = 10;
constexpr size_t count_sections_shown = 12;

std::string number(const Json& value) {
  return value.is_null() ? "" : with_commas(value.integer());
}

std::string with_ratio(const std::string& value, const Json& ratio) {
  return ratio.is_null() ? value : value + " (" + times(ratio.number()) + ")";
}

std::string function_name(const Json& function) {
  const std::string& name = function["function"].text();
  if (name == "???") return "??? (code without symbols)";
  return function["loader"].flag() && !name.ends_with("[loader]") ? name + " [loader]" : name;
}

Section cost_section(const Json& grind) {
  Section section{
      "Time and memory", {{"Variant", "Runs", "Median", "p95", "CPU", "Peak memory", "Slowest runs"}}, "lrrrrrl", {}};
  const Json::Array& variants = grind["by_variant"].items();
  int64_t fewest_runs = INT64_MAX;
  for (size_t index = 0; index < variants.size(); ++index) {
    const Json& cost = variants[index]["cost"];
    if (const int64_t timeouts = variants[index]["outcomes"]["timeout"].integer()) {
      section.notes.push_back(
          fmt::format("Left out: {} of {}.", count_of(timeouts, "timeout"), variants[index]["name"].text()));
    }
    if (cost.is_null()) continue;
    const Json ratios = index == 0 ? Json() : grind["comparisons"].items()[index - 1];
    Strings slowest;
    for (const Json& run : cost["slowest"].items()) {
      if (slowest.size() < 3)
        slowest.push_back(fmt::format("{} ({})", run["run"].integer(), format_duration(run["seconds"].number())));
    }
    section.rows.push_back(
        {variants[index]["name"].text(), number(cost["runs"]),
         with_ratio(format_duration(cost["median_seconds"].number()), ratios["time_ratio"]),
         with_ratio(format_duration(cost["p95_seconds"].number()), ratios["p95_ratio"]),
         with_ratio(format_duration(cost["median_cpu_seconds"].number()), ratios["cpu_ratio"]),
         with_ratio(fmt::format("{:.1f} MiB", cost["median_peak_bytes"].number() / (1 << 20)), ratios["memory_ratio"]),
         join(slowest, ", ")});
    fewest_runs = std::min(fewest_runs, cost["runs"].integer());
    if (cost["failing_runs"].integer() > 0) {
      section.notes.push_back(fmt::format("The figures of {} rest on {}, which may have ended early.",
                                          variants[index]["name"].text(),
                                          count_of(cost["failing_runs"].integer(), "failing run")));
    }
    if (!ratios["crowding"].is_null()) section.notes.push_back(ratios["crowding"].text());
  }
  if (fewest_runs < 20) {
    section.notes.emplace_back(fewest_runs < 5 ? "These are too few runs to trust a ratio."
                                               : "Below 20 runs, p95 is just the slowest.");
  }
  if (grind["by_agent"].items().size() > 1)
    section.notes.emplace_back("Ratios compare with the baseline on the same agents.");
  return section;
}

void note_unlisted(Section& section, const Json& count) {
  const int64_t unlisted = count.integer() - (std::ssize(section.rows) - 1);
  if (unlisted > 0)
    section.notes.insert(section.notes.begin(), "Not listed: " + count_of(unlisted, "more function") + ".");
}

// The events of one variant and agent follow each other, instructions first.
std::vector<Section> count_sections(const Json& grind) {
  std::vector<Section> sections;
  bool has_other_events = false;  // In the last section.
  for (const Json& count : grind["counts"].items()) {
    if (count["loader_share"].is_null()) {
      if (count["max"].integer() == 0) continue;
      const std::string range = count["min"] == count["max"] ? "" : " to " + number(count["max"]);
      Strings& notes = sections.back().notes;
      if (std::exchange(has_other_events, true)) {
        notes.back() += "; ";
      } else {
        notes.emplace_back("Data reads and writes (Dr, Dw), and misses in the first and last cache (1m, Lm): ");
      }
      notes.back() += count["event"].text() + " " + number(count["min"]) + range;
      continue;
    }
    Section section{
        fmt::format("Counts of {} on {}: {}", count["variant"].text(), count["agent"].text(), count["text"].text()),
        {{"Function that varies", "From", "To"}},
        "lrr",
        {"The dynamic loader's share is " + percent(count["loader_share"].number()) + ". Ir counts instructions."}};
    for (const Json& function : count["varying"].items()) {
      if (section.rows.size() <= functions_shown)
        section.rows.push_back({function_name(function), number(function["min"]), number(function["max"])});
    }
    note_unlisted(section, count["varying_count"]);
    sections.push_back(std::move(section));
    has_other_events = false;
  }
  const size_t hidden = sections.size() - std::min(sections.size(), count_sections_shown);
  std::stable_partition(sections.begin(), sections.end(),
                        [](const Section& section) { return section.rows.size() > 1; });
  sections.resize(sections.size() - hidden);
  if (hidden > 0) sections.back().notes.push_back(fmt::format("The JSON has the counts of {} more.", hidden));
  if (const Strings names = Field(grind["differing_variables"]).texts(); !names.empty() && !sections.empty()) {
    sections.back().notes.push_back("Variables that differ between the agents, which moves counts: " +
                                    list_some(names, 20));
  }
  return sections;
}

Section profile_section(const Json& profile, int64_t grind) {
  Json::Array functions = profile["functions"].items();
  const bool has_inclusive = !functions.empty() && !functions[0]["inclusive"].is_null();
  Section section{fmt::format("Profile of {} on {}: {} {} in a mean run", profile["variant"].text(),
                              profile["agent"].text(), number(profile["total"]), profile["event"].text()),
                  {{"Function", "Self", "Share", has_inclusive ? "Inclusive" : ""}},
                  "lrrr",
                  {}};
  for (const Json& function : functions) {
    const bool is_main = function["function"].text() == "main";
    if (section.rows.size() > functions_shown && !is_main) continue;
    section.rows.push_back({function_name(function), number(function["self"]),
                            percent(function["self"].number() / std::max(1.0, profile["total"].number())),
                            number(function["inclusive"])});
  }
  note_unlisted(section, profile["function_count"]);
  section.notes.emplace_back(
      has_inclusive ? "Self is spent in the function's own code. Inclusive adds all that it calls."
                    : "Self is spent in the function's own code. For what it calls too, use --tool callgrind.");
  if (const Json& raw = profile["raw"]; !raw.is_null() && raw["lowest"] == raw["highest"]) {
    section.notes.push_back(
        fmt::format("The file for KCachegrind: grinder fetch {} {}", grind, raw["lowest"].integer()));
  } else if (!raw.is_null()) {
    section.notes.push_back(fmt::format(
        "Files for KCachegrind: grinder fetch {} RUN, with run {} the lowest, {} the median and {} the highest.", grind,
        raw["lowest"].integer(), raw["median"].integer(), raw["highest"].integer()));
  }
  return section;
}

Section difference_section(const Json& profile) {
  const std::string& before = profile["compared_with"].text();
  const std::string& after = profile["variant"].text();
  Section section{
      fmt::format("Self cost of {} against {}", after, before), {{"Function", before, after, "Change"}}, "lrrr", {}};
  for (const Json& change : profile["difference"].items()) {
    if (section.rows.size() > functions_shown) break;
    const int64_t growth = change["after"].integer() - change["before"].integer();
    section.rows.push_back({function_name(change), number(change["before"]), number(change["after"]),
                            (growth > 0 ? "+" : "") + with_commas(growth)});
  }
  note_unlisted(section, profile["difference_count"]);
  if (section.rows.size() == 1) section.notes.emplace_back("No function differs.");
  return section;
}

}  // namespace

std::vector<Section> measure_sections(const Json& grind, bool with_costs) {
  std::vector<Section> sections = count_sections(grind);
  if (Section cost = cost_section(grind);
      with_costs && cost.rows.size() > 1 && grind["by_variant"].items().size() > 1) {
    sections.insert(sections.begin(), std::move(cost));
  }
  for (const Json& profile : grind["profiles"].items()) {
    const bool repeats_another = !profile["compared_with"].is_null() && profile["difference"].items().empty();
    if (!repeats_another) sections.push_back(profile_section(profile, grind["id"].integer()));
    if (!profile["compared_with"].is_null()) sections.push_back(difference_section(profile));
  }
  return sections;
}

}  // namespace grinder
