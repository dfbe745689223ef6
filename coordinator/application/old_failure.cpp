#include "coordinator/application/old_failure.hpp"

#include <algorithm>
#include <set>

#include "coordinator/analysis/costs.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

int chosen_variant(const GrindFacts& baseline, const Field& name) {
  if (name) return variant_named(baseline, name);
  Strings failed;
  for (int variant = 0; variant < std::ssize(baseline.spec.variants); ++variant) {
    if (baseline.total_of(variant).failures() > 0) failed.push_back(baseline.spec.variants[variant].name);
  }
  // A case that only --shuffle breaks, say, leaves no choice to make.
  for (int variant = 1;
       failed.size() == 1 && !baseline.spec.test_case.empty() && variant < std::ssize(baseline.spec.variants);
       ++variant) {
    if (baseline.spec.variants[variant].name == failed[0]) return variant;
  }
  if (!failed.empty() && failed[0] != baseline_name)
    name.refuse("the baseline did not fail; give --variant, with one of " + join(failed, ", "));
  return 0;
}

std::vector<FailureGroup> groups_in_variant(const GrindFacts& grind, int variant,
                                            const std::optional<FailureName>& wanted = std::nullopt) {
  std::vector<FailureGroup> groups = grind.groups;
  const auto in_variant = [variant](const Cell<int64_t>& cell) { return cell.variant == variant; };
  std::erase_if(groups, [&](const FailureGroup& group) {
    return std::none_of(group.cells.begin(), group.cells.end(), in_variant) ||
           (wanted && !same_failure(*wanted, group.name()));
  });
  return groups;
}

// Its failures in all these groups, out of all its runs.
TrialsByAgent trials_in_groups(const GrindFacts& grind, int variant, const std::vector<FailureGroup>& groups) {
  const FailureGroup none{"none"};
  TrialsByAgent agents = trials_by_agent(grind, variant, &none);
  for (const FailureGroup& group : groups) {
    for (const auto& [agent, trials] : trials_by_agent(grind, variant, &group))
      agents[agent].failures += trials.failures;
  }
  return agents;
}

// The failure that `--group` names, if it is given. The signature of an old group may now be the alias of several, and
// then names all.
std::optional<FailureName> named_failure(const Sources& sources, const Field& field) {
  if (!field || field.text().empty()) return std::nullopt;
  const std::string wanted = lower_case(field.text());
  std::map<std::string, Strings> by_signature;
  std::set<std::string> aliases;
  for (const auto& [grind, variant] : sources) {
    for (const FailureGroup& group : groups_in_variant(*grind, variant)) {
      for (const std::string& alias : group.aliases) {
        if (alias.starts_with(wanted)) aliases.insert(alias);
      }
      if (!group.signature.starts_with(wanted)) continue;
      Strings& its_aliases = by_signature[group.signature];
      its_aliases.insert(its_aliases.end(), group.aliases.begin(), group.aliases.end());
    }
  }
  if (by_signature.size() == 1) return FailureName{by_signature.begin()->first, by_signature.begin()->second};
  if (by_signature.empty() && aliases.size() == 1) return FailureName{*aliases.begin()};
  field.refuse(by_signature.empty() && aliases.empty() ? "no group's signature starts with this"
                                                       : "several groups' signatures start with this");
}

}  // namespace

int variant_named(const GrindFacts& grind, const Field& name) {
  for (int variant = 0; variant < std::ssize(grind.spec.variants); ++variant) {
    if (grind.spec.variants[variant].name == name.text()) return variant;
  }
  name.refuse("the grind has no such variant");
}

std::vector<FailureGroup> groups_named(const GrindFacts& grind, int variant, const Field& group) {
  return groups_in_variant(grind, variant, named_failure({{&grind, variant}}, group));
}

OldFailure old_failure_of(const GrindFacts& grind, const std::vector<GrindFacts>& investigation, const Field& request) {
  OldFailure old{chosen_variant(grind, request["variant"])};
  const Investigation pooled = investigation_of(investigation);
  const Arm* arm = pooled.arm_of(grind.record.id, old.variant);
  old.sources = arm != nullptr ? arm->sources : Sources{{&grind, old.variant}};
  const std::optional<FailureName> wanted = named_failure(old.sources, request["group"]);
  const LabelExpression placement = request["on"] ? LabelExpression::parse(request["on"].text()) : LabelExpression();
  std::set<std::string> in_reach;
  for (const auto& [source, variant] : old.sources) {
    const std::vector<FailureGroup> groups = groups_in_variant(*source, variant, wanted);
    for (const FailureGroup& group : groups) old.titles.emplace(group.signature, group.title);
    const TrialsByAgent agents =
        wanted ? trials_in_groups(*source, variant, groups) : trials_by_agent(*source, variant);
    for (const auto& [agent, trials] : agents) old.agents[agent] += trials;
    for (const auto& [id, machine] : source->machines) {
      if (placement.matches(machine)) in_reach.insert(machine.name);
    }
  }
  std::erase_if(old.agents,
                [&](const auto& entry) { return entry.second.failures == 0 || !in_reach.contains(entry.first); });
  return old;
}

Json as_a_grind_of_its_own(const GrindFacts& grind, int variant) {
  Json given = grind.spec.fields_of_variant(variant);
  given.set("name", grind.spec.name);
  if (const auto limit = variant == 0 ? std::nullopt : scaled_limit(grind, variant); limit && limit->scale > 1) {
    const Variant& own = grind.spec.variants[variant];
    if (own.inherits_timeout) given.set("timeout", own.timeout * limit->scale);
    if (own.inherits_silence && own.silence) given.set("silence", *own.silence * limit->scale);
  }
  for (const char* field : {"variants", "runs", "stop", "spread", "on", "search", "control", "same_build", "step_of"})
    given.erase(field);
  return given;
}

}  // namespace grinder
