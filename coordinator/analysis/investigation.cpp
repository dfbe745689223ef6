#include "coordinator/analysis/investigation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "schema/base/bytes.hpp"
#include "schema/model/scheduling_parameters.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

std::optional<GrindId> build_of(const GrindFacts& grind, const Variant& variant) {
  return is_pinned(variant) ? std::nullopt : std::optional(grind.build);
}

// A rerun that changes the baseline's own fields has no name for the change, so it is called by its grind.
std::string arm_name(const Investigation& so_far, const GrindFacts& grind, const Variant& variant) {
  const bool is_taken =
      std::any_of(so_far.arms.begin(), so_far.arms.end(), [&](const Arm& arm) { return arm.name == variant.name; });
  if (!is_taken) return variant.name;
  const Variant& first = so_far.arms[0].sources[0].first->spec.variants[0];
  Strings changes = variant.jit;
  std::erase_if(changes, [&](const std::string& flag) {
    return std::find(first.jit.begin(), first.jit.end(), flag) != first.jit.end();
  });
  for (const auto& [name, value] : variant.env) {
    if (!first.env.contains(name) || first.env.at(name) != value) changes.push_back(join({name, value}, "="));
  }
  for (const auto& [name, value] : variant.parameters) {
    if (!is_scheduling_parameter(name) && (!first.parameters.contains(name) || first.parameters.at(name) != value))
      changes.push_back(join({name, value}, "="));
  }
  if (variant.tool != first.tool) changes.push_back(variant.tool);
  if (variant.workspace.blob != first.workspace.blob) changes.emplace_back("another build");
  return fmt::format("{} (grind {})", changes.empty() ? variant.name : shortened(join(changes, " "), 100),
                     grind.record.id);
}

}  // namespace

Json identity_of(const Spec& spec, int index) {
  const Variant& variant = spec.variants[index];
  const WorkspaceSpec& workspace = variant.workspace;
  std::map<std::string, std::string> downloads = workspace.downloads;
  for (auto& [name, url] : downloads) {
    // With a label in it, the URL stands for all that it became.
    const std::string fixed_part = url.substr(0, url.find("{{"));
    for (const auto& [pinned, hash] : spec.pins) url += pinned.starts_with(fixed_part) ? " " + hash : "";
  }
  // Parameters that only say how often and where to run change nothing about one run.
  Parameters parameters = variant.parameters;
  std::erase_if(parameters, [&](const auto& parameter) {
    return parameter.second.empty() || (!spec.target.empty() && is_scheduling_parameter(parameter.first));
  });
  // These fields can say one thing in several ways, so they count by what they come to.
  Json fields = spec.fields_of_variant(index);
  fields.set("downloads", downloads).set("parameters", parameters).set("timeout", variant.timeout);
  fields.set("dir", workspace.dir).set("shared", workspace.shared).set("ship", workspace.blob).erase("tree");

  Json identity = Json::object();
  for (const SpecField& field : spec_fields()) {
    if (field.identity == SpecField::Identity::other_test && is_set(fields[field.name]))
      identity.set(field.name, fields[field.name]);
  }
  return identity;
}

bool is_pinned(const Variant& variant) {
  return !variant.workspace.blob.empty() || !variant.workspace.downloads.empty();
}

TrialsByAgent trials_by_agent(const GrindFacts& grind, int variant, const FailureGroup* group) {
  TrialsByAgent agents;
  for (const auto& cell : grind.cells) {
    if (cell.variant != variant || cell.counts.runs() == 0) continue;
    agents[grind.machines.at(cell.machine).name] += {group == nullptr ? cell.counts.failures() : 0, cell.counts.runs()};
  }
  for (const auto& cell : group != nullptr ? group->cells : std::vector<Cell<int64_t>>()) {
    if (cell.variant == variant) agents[grind.machines.at(cell.machine).name].failures += cell.counts;
  }
  for (const RunsAhead& ahead : grind.ahead) {
    if (ahead.variant != variant) continue;
    const bool counts = !ahead.signature.empty() && (group == nullptr || ahead.signature == group->signature);
    agents[grind.machines.at(ahead.machine).name] += {counts ? -ahead.runs : 0, -ahead.runs};
  }
  std::erase_if(agents, [](const auto& entry) { return entry.second.runs == 0; });
  return agents;
}

const Arm* Investigation::arm_of(GrindId grind, int variant) const {
  for (const Arm& arm : arms) {
    for (const auto& source : arm.sources) {
      if (source.first->record.id == grind && source.second == variant) return &arm;
    }
  }
  return nullptr;
}

const Arm* Investigation::baseline_for(const GrindFacts& grind) const {
  const std::optional<GrindId> build = build_of(grind, grind.spec.variants[0]);
  const auto found = std::find_if(arms.begin(), arms.end(), [&](const Arm& arm) { return arm.build == build; });
  return found == arms.end() ? nullptr : &*found;
}

Investigation investigation_of(const std::vector<GrindFacts>& members) {
  Investigation investigation;
  std::map<std::pair<std::string, int64_t>, GrindId> first_with_seed;
  for (const GrindFacts& grind : members) {
    // A search varies what it runs, and `verify` stops at a failure.
    if (grind.spec.search.kind != Search::Kind::none) continue;
    for (size_t index = 0; index < grind.spec.variants.size(); ++index) {
      const Variant& variant = grind.spec.variants[index];
      const std::optional<GrindId> build = build_of(grind, variant);
      std::string key =
          fmt::format("{} {}", sha256_hex(identity_of(grind.spec, static_cast<int>(index)).dump()), build.value_or(0));
      // Variants that share a workspace share its set-up, which is listed under one of them.
      const auto named = grind.named_builds.contains(static_cast<int>(index))
                             ? grind.named_builds.find(static_cast<int>(index))
                             : grind.named_builds.begin();
      for (const auto& name : named == grind.named_builds.end() ? NamedBuilds() : named->second)
        key += "\n" + name.first;
      if (grind.spec.run_seed || !first_with_seed.try_emplace({key, grind.spec.seed}, grind.record.id).second) {
        const bool is_twin = !grind.spec.run_seed && first_with_seed.at({key, grind.spec.seed}) == grind.record.id;
        auto& left_out = investigation.repeated_seeds;
        if (!is_twin && (left_out.empty() || left_out.back() != grind.record.id)) left_out.push_back(grind.record.id);
        continue;
      }
      auto& arms = investigation.arms;
      auto arm = std::find_if(arms.begin(), arms.end(), [&](const Arm& known) { return known.key == key; });
      if (arm == arms.end()) arm = arms.insert(arm, {arm_name(investigation, grind, variant), key, build});
      arm->sources.emplace_back(&grind, index);
      for (const auto& [agent, trials] : trials_by_agent(grind, static_cast<int>(index))) arm->agents[agent] += trials;
    }
  }
  return investigation;
}

}  // namespace grinder
