#include "coordinator/text/markdown.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "coordinator/text/candidates.hpp"
#include "coordinator/text/grind_text.hpp"
#include "coordinator/text/markup.hpp"

namespace grinder {
namespace {

constexpr int64_t max_markdown_groups = 10;

std::string settings_text(const Json& fields, std::initializer_list<std::string_view> left_out) {
  Strings settings;
  for (const auto& [name, value] : fields.members()) {
    if (std::find(left_out.begin(), left_out.end(), name) == left_out.end())
      settings.push_back(name + ": " + value.dump());
  }
  return join(settings, ", ");
}

std::string command_text(const Json& spec) {
  Strings settings = {
      settings_text(spec, {"command", "name", "variants", "search", "control", "agent_wait", "priority", "as_saved"})};
  for (const Json& variant : spec["variants"].items())
    settings.push_back("variant " + variant["name"].text() + ": " + settings_text(variant, {"name"}));
  return markup::heading("Command") + markup::fenced({shell_words(Field(spec["command"]).texts())}) +
         markup::fenced(settings);
}

// A column for each variant, and the highest rates first.
std::string markdown_rate_table(const Json& grind, const std::string& title, std::string_view field) {
  Json::Array all = grind[field].items();
  std::stable_sort(all.begin(), all.end(),
                   [](const Json& a, const Json& b) { return a["rate"].number() > b["rate"].number(); });
  const Json::Array& variants = grind["by_variant"].items();
  std::vector<Strings> rows = {{title}};
  for (const Json& tally : all) rows.push_back({tally["name"].text()});
  for (const Json& variant : variants) {
    std::map<std::string, std::string> texts;
    for (const Json& tally : variant[field].items()) texts[tally["name"].text()] = tally["text"].text();
    for (Strings& row : rows) row.push_back(texts.contains(row[0]) ? texts.at(row[0]) : "not run");
    rows[0].back() = variants.size() == 1 ? "Failed (95% interval)" : variant["name"].text();
  }
  return markup::table(rows, std::string(variants.size() + 1, 'l'));
}

std::string machines_text(const std::map<MachineId, Machine>& machines) {
  std::set<Strings> distinct;
  for (const auto& [id, machine] : machines) {
    Strings row = {machine.name, join(machine.labels, " ")};
    for (const char* fact : {"os", "kernel", "cpu", "cores"})
      row.push_back(machine.facts.contains(fact) ? machine.facts.at(fact) : "");
    distinct.insert(std::move(row));
  }
  std::vector<Strings> rows = {{"Agent", "Labels", "OS", "Kernel", "CPU", "Cores"}};
  rows.insert(rows.end(), distinct.begin(), distinct.end());
  return distinct.empty() ? "" : markup::heading("Machines") + markup::table(rows, "lllllr");
}

std::string group_rates(const Json& group) {
  Strings rates;
  for (const Json& variant : group["by_variant"].items()) {
    if (variant["count"].integer() == 0) continue;
    rates.push_back(
        fmt::format("{} of {} in {}", variant["count"].integer(), variant["runs"].integer(), variant["name"].text()));
  }
  return join(rates, ", ");
}

std::string markdown_section(const Section& section) {
  std::string text = markup::heading(section.title) + markup::table(section.rows, section.alignment);
  for (const std::string& note : section.notes) text += "\n" + markup::escaped(note) + "\n";
  return text;
}

std::string markdown_rates(const Json& grind) {
  if (mixes_candidates(grind)) {
    const Section candidates = candidates_section(grind, markup::max_rows);
    return candidates.rows.size() > 1 ? markdown_section(candidates) : "";
  }
  const std::string text = markup::heading(grind["provoked"].flag() ? "Rates under chaos" : "Rates") +
                           markdown_rate_table(grind, "Condition", "by_condition") +
                           markdown_rate_table(grind, "Agent", "by_agent");
  return grind["by_agent"].items().size() > 1 ? text + markdown_rate_table(grind, "Label", "by_label") : text;
}

std::string markdown_groups(const Json& grind) {
  const Json::Array& groups = grind["groups"].items();
  std::string text;
  for (const Json& group : groups) {
    if (&group - groups.data() == max_markdown_groups) {
      text += "\nAnd " + count_of(std::ssize(groups) - max_markdown_groups, "smaller group") + ".\n";
      break;
    }
    const std::string how_often =
        mixes_candidates(grind) ? count_of(group["count"].integer(), "run") : group_rates(group);
    text += fmt::format("\n**{}**: {}. First in run {}.\n", markup::escaped(group["title"].text()),
                        markup::escaped(how_often), group["example"].integer());
    if (!group["lines"].items().empty()) text += markup::fenced(Field(group["lines"]).texts());
  }
  std::vector<Strings> cases = {{"Test case", "Variant", "Failed"}};
  for (const Json& test : grind["cases"].items())
    cases.push_back({test["name"].text(), test["variant"].text(), test["text"].text()});
  return (text.empty() ? "" : markup::heading("Failures") + text) +
         (mixes_candidates(grind) ? "" : markup::table(cases, "lll"));
}

}  // namespace

Json standalone_spec(Json spec) {
  for (const char* field : {"step_of", "same_build", "target", "as_saved", "control", "setup_family", "fetching"})
    spec.erase(field);
  if (spec["search"]["kind"].text() == "verify") spec.erase("search");
  return spec;
}

std::string markdown_report(const Json& grind, const std::map<MachineId, Machine>& machines) {
  const int64_t id = grind["id"].integer();
  const Strings sentences = sentences_of(grind, false);
  std::string text = fmt::format("## Grind {}: {}\n\n**{}**\n", id,
                                 markup::escaped(shortened(grind["name"].text(), 200)), markup::escaped(sentences[0]));
  for (size_t index = 1; index < sentences.size(); ++index) text += "\n" + markup::escaped(sentences[index]) + "\n";
  if (const Json& command = grind["answer"]["command"]; !command.is_null()) text += markup::fenced({command.text()});
  for (const Json& warning : grind["warnings"].items()) text += "\nWarning: " + markup::escaped(warning.text()) + "\n";
  const Json& outcomes = grind["total"]["outcomes"];
  if (outcomes["error"].integer() + outcomes["empty"].integer() + grind["lost_attempts"].integer() > 0) {
    text += fmt::format("\nNot in the rates: {} error, {} empty, {}.\n", outcomes["error"].integer(),
                        outcomes["empty"].integer(), count_of(grind["lost_attempts"].integer(), "lost attempt"));
  }
  text += command_text(grind["spec"]) + markdown_rates(grind) + markdown_groups(grind);
  for (const Section& section : measure_sections(grind)) text += markdown_section(section);
  Strings commands = {fmt::format("grinder rerun {}", id)};
  if (!grind["first_failure"].is_null())
    commands.push_back(fmt::format("grinder replay {} {}", id, grind["first_failure"].integer()));
  commands.push_back("# Without this history: " + shell_words({"printf", "%s", standalone_spec(grind["spec"]).dump()}) +
                     " | grinder run --spec -");
  if (!grind["local"].flag()) commands.push_back("# " + grind["url"].text());
  return text + machines_text(machines) + markup::heading("To run it again") + markup::fenced(commands);
}

}  // namespace grinder
