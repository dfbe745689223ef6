#include "coordinator/application/spec_review.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "coordinator/targets/stray_placeholders.hpp"
#include "schema/base/error.hpp"
#include "schema/reports/pattern.hpp"
#include "schema/reports/turns.hpp"

namespace grinder {
namespace {

bool mentions(std::string_view text, std::initializer_list<std::string_view> placeholders) {
  return std::any_of(placeholders.begin(), placeholders.end(),
                     [&](std::string_view name) { return text.find(name) != std::string_view::npos; });
}

bool starts_empty(const Variant& variant) {
  const WorkspaceSpec& workspace = variant.workspace;
  return workspace.dir.empty() && workspace.blob.empty() && workspace.git.empty() && workspace.downloads.empty() &&
         workspace.setup.empty() && variant.before.empty();
}

// Placeholders mean nothing in these fields.
Json without_plain_text(Json fields) {
  Json::Array variants = fields["variants"].items();
  for (Json& variant : variants) variant = without_plain_text(variant);
  for (const char* name : {"name", "parameters"}) fields.erase(name);
  fields.set("variants", variants);
  return fields;
}

void check_patterns(const std::string& field, const Strings& patterns) {
  if (const std::string problem = problem_with_patterns(patterns); !problem.empty()) throw BadInput(field, problem);
}

bool has_password_in_url(const Variant& variant) {
  static const Pattern with_password{R"((?i)\Ahttps?://[^/@]*:[^/@]*@)"};
  const auto& downloads = variant.workspace.downloads;
  return with_password.found_in(variant.workspace.git) ||
         std::any_of(downloads.begin(), downloads.end(),
                     [](const auto& download) { return with_password.found_in(download.second); });
}

void warn_of_shared_reports(const Spec& spec, const Variant& variant, Strings& warnings) {
  for (const std::string& pattern : shared_reports(spec, variant)) {
    warnings.push_back(fmt::format(
        "slots would share the report path {}, so they take turns. To run in parallel, write it to {{{{out}}}}",
        pattern));
  }
}

}  // namespace

void check_runnable(const Spec& spec) {
  check_patterns("fail_on", spec.fail_on);
  check_patterns("require", spec.require);
  check_case_options(spec);
  const std::string& program = spec.command[0];
  const bool is_relative_path =
      program.find('/') != std::string::npos && !program.starts_with('/') && !program.starts_with("{{");
  for (const Variant& variant : spec.variants) {
    if (is_relative_path && variant.wrap.empty() && starts_empty(variant)) {
      throw BadInput("command", fmt::format("an agent starts each run in an empty directory, where {0} does not exist. "
                                            "Send it with --ship {0}, or use --git or --dir",
                                            program));
    }
  }
  const Json fields = without_plain_text(spec.given);
  for (const auto& [name, value] : fields.members()) {
    if (mentions(value.dump(), {"{{value}}"}) && spec.search.kind != Search::Kind::bisect)
      throw BadInput(name, "{{value}} is only for bisect");
    if (mentions(value.dump(), {"{{items}}"}) && spec.search.kind != Search::Kind::narrow && spec.items.empty())
      throw BadInput(name, "{{items}} is only for narrow, or with --items or --item");
  }
}

Strings submission_warnings(const Spec& spec, const std::vector<AgentStatus>& matching) {
  Strings warnings =
      stray_placeholder_warnings(spec.given, {}, spec.target.empty() ? Strays::near_misses : Strays::all);
  const int64_t most_runs =
      spec.runs * std::ssize(spec.variants) * (spec.each ? std::max<int64_t>(1, std::ssize(matching)) : 1);
  if (std::max(spec.stop.failures.value_or(0), spec.stop.passes.value_or(0)) > most_runs) {
    warnings.push_back("its stop rule cannot be met in " + count_of(most_runs, "run") + "; raise -n");
  }
  for (const Variant& variant : spec.variants) {
    Strings narrow;
    Strings without_tool;
    int widest = 1;
    for (const AgentStatus& agent : matching) {
      if (agent.slots < variant.parallel.value_or(0))
        narrow.push_back(fmt::format("{} has {}", agent.machine.name, count_of(agent.slots, "slot")));
      if (!variant.finds_its_tool_on(agent.machine)) without_tool.push_back(agent.machine.name);
      widest = std::max(widest, std::min(agent.slots, variant.parallel.value_or(agent.slots)));
    }
    if (!narrow.empty())
      warnings.push_back(
          fmt::format("-j {} cannot be reached everywhere: {}", *variant.parallel, list_some(narrow, 5)));
    if (!without_tool.empty())
      warnings.push_back(fmt::format("variant {} does not run where valgrind is missing: {}", variant.name,
                                     list_some(without_tool, 5)));
    if (widest > 1 && most_runs > 1) warn_of_shared_reports(spec, variant, warnings);
  }
  if (std::any_of(spec.variants.begin(), spec.variants.end(), has_password_in_url))
    warnings.emplace_back(
        "a URL in it has a password, which anyone who can read this grind sees. Put that in the [[credentials]] of the "
        "coordinator's configuration");
  return warnings;
}

std::optional<std::string> pointless_rerun_warning(const std::vector<GrindFacts>& investigation,
                                                   const std::vector<Machine>& matching) {
  std::set<std::string> failed_on;
  for (const GrindFacts& grind : investigation) {
    for (const auto& cell : grind.cells) {
      if (cell.counts.failures() > 0) failed_on.insert(grind.machines.at(cell.machine).name);
    }
  }
  const auto has_failed = [&](const Machine& machine) { return failed_on.contains(machine.name); };
  if (failed_on.empty() || std::any_of(matching.begin(), matching.end(), has_failed)) return std::nullopt;
  return fmt::format(
      "this rerun cannot reach any machine where the test has failed ({}), so a clean result will say nothing about a "
      "flag or a fix",
      list_some({failed_on.begin(), failed_on.end()}, 5));
}

std::optional<std::string> absent_agents_warning(const Strings& wanted, const std::vector<AgentStatus>& matching) {
  std::map<std::string, std::string> states;
  for (const AgentStatus& agent : matching) {
    if (!states.contains(agent.machine.name) || agent.state == AgentState::online)
      states[agent.machine.name] = agent.state == AgentState::online ? "" : name_of(agent.state);
  }
  Strings absent;
  for (const std::string& name : wanted) {
    const std::string state = states.contains(name) ? states.at(name) : "gone, or no longer matching";
    if (!state.empty()) absent.push_back(fmt::format("{} ({})", name, state));
  }
  if (absent.empty()) return std::nullopt;
  return "it also failed on agents that could take no runs when this rerun began, so the result may not cover them: " +
         list_some(absent, 10);
}

std::string on_agents(const Strings& names, const std::string& on) {
  Strings quoted;
  for (const std::string& name : names) quoted.push_back(quote_label(name));
  return on.empty() ? join(quoted, " || ") : fmt::format("({}) && ({})", on, join(quoted, " || "));
}

}  // namespace grinder
