#include "coordinator/analysis/investigation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "schema/base/bytes.hpp"
#include "schema/model/scheduling_parameters.hpp"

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
  bool has_other_sources = false;
  for (const auto& [name, value] : variant.env) {
    if (first.env.contains(name) && first.env.at(name) == value) continue;
    if (!name.starts_with(source_variable_prefix)) changes.push_back(join({name, value}, "="));
    has_other_sources = has_other_sources || name.starts_with(source_variable_prefix);
  }
  for (const auto& [name, value] : variant.parameters) {
    if (!is_scheduling_parameter(name) && !is_aqavit_scheduling_parameter(name) &&
        (!first.parameters.contains(name) || first.parameters.at(name) != value))
      changes.push_back(join({name, value}, "="));
  }
  if (variant.tool != first.tool) changes.push_back(variant.tool);
  if (variant.workspace.blob != first.workspace.blob || has_other_sources) changes.emplace_back("another build");
  return fmt::format("{} (grind {})", changes.empty() ? variant.name : shortened(join(changes, " "), 100),
                     grind.record.id);
}

std::string key_of(const GrindFacts& grind, int index) {
  std::string key = fmt::format("{} {}", sha256_hex(identity_of(grind.spec, index).dump()),
                                build_of(grind, grind.spec.variants[index]).value_or(0));
  // Variants that share a workspace share its set-up, which is listed under one of them.
  const auto named = grind.named_builds.contains(index) ? grind.named_builds.find(index) : grind.named_builds.begin();
  for (const auto& name : named == grind.named_builds.end() ? NamedBuilds() : named->second) key += "\n" + name.first;
  return key;
}

void note_repeated_seeds(Investigation& investigation, GrindId grind) {
  std::vector<GrindId>& grinds = investigation.repeated_seeds;
  if (grinds.empty() || grinds.back() != grind) grinds.push_back(grind);
}

void add_variant(Investigation& investigation, const GrindFacts& grind, int index) {
  if (grind.spec.run_seed) return note_repeated_seeds(investigation, grind.record.id);
  const Variant& variant = grind.spec.variants[index];
  const std::string key = key_of(grind, index);
  Pins pins = pins_of(grind.spec, index);
  std::vector<Arm>& arms = investigation.arms;
  auto arm = std::find_if(arms.begin(), arms.end(),
                          [&](const Arm& known) { return known.key == key && agree(known.pins, pins); });
  if (arm == arms.end())
    arm = arms.insert(arm, {arm_name(investigation, grind, variant), key, build_of(grind, variant)});
  for (const auto& source : arm->sources) {
    if (source.first->spec.seed != grind.spec.seed) continue;
    // Two variants of one grind may be twins.
    if (source.first != &grind) note_repeated_seeds(investigation, grind.record.id);
    return;
  }
  arm->pins.merge(pins);
  arm->sources.emplace_back(&grind, index);
  for (const auto& [agent, trials] : trials_by_agent(grind, index)) arm->agents[agent] += trials;
}

}  // namespace

double failures_per_episode(const Sources& sources) {
  double most = 1;
  for (const auto& [grind, variant] : sources) {
    if (const std::optional<Bursts> bursts = bursts_in(*grind, variant))
      most = std::max(most, bursts->failures_per_episode());
  }
  return most;
}

double overdispersion_of(const Sources& sources) {
  Unevenness unevenness;
  for (const auto& [grind, variant] : sources) {
    for (const auto& [key, sequence] : grind->sequences)
      unevenness += key.first == variant ? sequence.unevenness() : Unevenness();
  }
  return unevenness.overdispersion();
}

bool may_have_spells(const Sources& sources) {
  constexpr double weak_sign = 0.1;
  for (const auto& [grind, variant] : sources) {
    for (const auto& [key, sequence] : grind->sequences) {
      if (key.first == variant && sequence.chance_of_clustering() <= weak_sign) return true;
    }
  }
  return false;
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
  for (const GrindFacts& grind : members) {
    // A search varies what it runs, and `verify` stops at a failure.
    if (grind.spec.search.kind != Search::Kind::none) continue;
    for (int index = 0; index < std::ssize(grind.spec.variants); ++index) add_variant(investigation, grind, index);
  }
  return investigation;
}

}  // namespace grinder
