#include "coordinator/application/verification.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "coordinator/analysis/costs.hpp"
#include "coordinator/analysis/investigation.hpp"
#include "coordinator/analysis/search_conclusion.hpp"
#include "coordinator/application/spec_review.hpp"
#include "schema/base/error.hpp"
#include "schema/model/spec_changes.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

int chosen_variant(const GrindFacts& baseline, const Field& name) {
  Strings failed;
  for (int variant = 0; variant < std::ssize(baseline.spec.variants); ++variant) {
    if (name && baseline.spec.variants[variant].name == name.text()) return variant;
    if (baseline.total_of(variant).failures() > 0) failed.push_back(baseline.spec.variants[variant].name);
  }
  if (name) name.refuse("the grind has no such variant");
  if (!failed.empty() && failed[0] != baseline_name)
    name.refuse("the baseline did not fail; give --variant, with one of " + join(failed, ", "));
  return 0;
}

std::vector<FailureGroup> groups_in_variant(const GrindFacts& grind, int variant) {
  std::vector<FailureGroup> groups = grind.groups;
  const auto in_variant = [variant](const Cell<int64_t>& cell) { return cell.variant == variant; };
  std::erase_if(groups, [&](const FailureGroup& group) {
    return std::none_of(group.cells.begin(), group.cells.end(), in_variant);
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

struct Evidence {
  TrialsByAgent agents;  // Those that failed.
  std::set<std::string> signatures;
};

// The failure that `--group` names. The signature of an old group may now be the alias of several, and then names all.
FailureName named_failure(const std::vector<std::pair<const GrindFacts*, int>>& sources, const Field& field) {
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
  if (by_signature.size() == 1) return {by_signature.begin()->first, by_signature.begin()->second};
  if (by_signature.empty() && aliases.size() == 1) return {*aliases.begin()};
  field.refuse(by_signature.empty() && aliases.empty() ? "no group's signature starts with this"
                                                       : "several groups' signatures start with this");
}

Evidence evidence_of(const GrindFacts& baseline, const std::vector<GrindFacts>& investigation, int variant,
                     const Field& request) {
  const Investigation pooled = investigation_of(investigation);
  const Arm* arm = pooled.arm_of(baseline.record.id, variant);
  const auto sources = arm != nullptr ? arm->sources : std::vector{std::pair(&baseline, variant)};
  const auto wanted = request["group"] ? std::optional(named_failure(sources, request["group"])) : std::nullopt;
  const LabelExpression placement = request["on"] ? LabelExpression::parse(request["on"].text()) : LabelExpression();
  Evidence evidence;
  std::set<std::string> in_reach;
  for (const auto& [grind, its_variant] : sources) {
    std::vector<FailureGroup> groups = groups_in_variant(*grind, its_variant);
    std::erase_if(groups, [&](const FailureGroup& group) { return wanted && !same_failure(*wanted, group.name()); });
    for (const FailureGroup& group : groups) evidence.signatures.insert(group.signature);
    const TrialsByAgent agents =
        wanted ? trials_in_groups(*grind, its_variant, groups) : trials_by_agent(*grind, its_variant, nullptr);
    for (const auto& [agent, trials] : agents) evidence.agents[agent] += trials;
    for (const auto& [id, machine] : grind->machines) {
      if (placement.matches(machine)) in_reach.insert(machine.name);
    }
  }
  std::erase_if(evidence.agents,
                [&](const auto& entry) { return entry.second.failures == 0 || !in_reach.contains(entry.first); });
  return evidence;
}

// In the baseline's proportions, and adding up exactly.
Json shares_of(int64_t runs, const TrialsByAgent& agents) {
  const int64_t all = sum_of(agents).runs;
  Json shares = Json::object();
  int64_t so_far = 0;
  for (const auto& [agent, trials] : agents) {
    const int64_t before = std::exchange(so_far, so_far + trials.runs);
    shares.set(agent, (runs * so_far + all / 2) / all - (runs * before + all / 2) / all);
  }
  return shares;
}

// The pins are dropped, so that what the variant names is fetched afresh.
Json as_a_grind_of_its_own(const GrindFacts& baseline, int variant) {
  Json given = baseline.spec.fields_of_variant(variant);
  given.set("name", baseline.spec.name);
  if (const auto limit = variant == 0 ? std::nullopt : scaled_limit(baseline, variant); limit && limit->scale > 1) {
    const Variant& own = baseline.spec.variants[variant];
    if (own.inherits_timeout) given.set("timeout", own.timeout * limit->scale);
    if (own.inherits_silence && own.silence) given.set("silence", *own.silence * limit->scale);
  }
  for (const char* field : {"variants", "commit", "tree", "pins", "runs", "stop", "spread", "on"}) given.erase(field);
  return given;
}

}  // namespace

Json verification_spec(const GrindFacts& baseline, const std::vector<GrindFacts>& investigation, const Json& request) {
  const Field fields(request);
  for (const char* name : {"run", "variants", "search", "stop", "spread"}) {
    if (fields[name]) fields[name].refuse("verify chooses its own runs");
  }
  if (fields["where_failed"] && !fields["where_failed"].flag())
    fields["where_failed"].refuse("verify always runs where it failed");
  if (baseline.spec.search.chooses_runs())
    throw BadInput("", "a search has no one rate to verify against; grind the bad build first");
  const int variant = chosen_variant(baseline, fields["variant"]);
  Json changes = request;
  for (const char* name : {"variant", "group", "where_failed"}) changes.erase(name);
  Json given = rerun_of(as_a_grind_of_its_own(baseline, variant), changes);

  const Evidence evidence = evidence_of(baseline, investigation, variant, fields);
  const Trials seen = sum_of(evidence.agents);
  const std::optional<int64_t> needed = clean_runs_needed(seen, false_fixed_chance);
  if (!needed || baseline.total_of(variant).failures() == 0) {
    throw BadInput("", fmt::format("grind {} has no failure{} to verify against, so clean runs would prove nothing",
                                   baseline.record.id, fields["on"] ? " on those agents" : ""));
  }
  const int64_t runs = std::min(*needed, given["runs"].is_null() ? default_search_runs : given["runs"].integer());
  Strings names;
  for (const auto& [agent, trials] : evidence.agents) names.push_back(agent);
  given.set("runs", runs)
      .set("spread", "each")
      .set("on", on_agents(names, ""))
      .set("stop", Json::object({{"failures", 1}}));
  given.set("search", Json::object({{"kind", "verify"},
                                    {"baseline", baseline.record.id},
                                    {"failures", seen.failures},
                                    {"runs", seen.runs},
                                    {"needed_runs", *needed},
                                    {"signatures", Strings(evidence.signatures.begin(), evidence.signatures.end())},
                                    {"shares", shares_of(runs, evidence.agents)}}));
  return given;
}

void check_build_has_changed(const Spec& pinned, const std::vector<GrindFacts>& investigation) {
  if (pinned.search.kind != Search::Kind::verify || !is_pinned(pinned.variants[0]) || pinned.same_build) return;
  const auto without_limits = [](const Spec& spec, int variant) {
    Json identity = identity_of(spec, variant);
    for (const char* limit : {"timeout", "silence"}) identity.erase(limit);
    return identity;
  };
  const Json own = without_limits(pinned, 0);
  for (const GrindFacts& grind : investigation) {
    for (int index = 0; index < std::ssize(grind.spec.variants) && !grind.spec.search.chooses_runs(); ++index) {
      const Variant& variant = grind.spec.variants[index];
      const Tally tally = grind.total_of(index);
      // A longer limit is a change only to a test that timed out.
      const bool is_relieved =
          tally.failures() == tally[Outcome::timeout] &&
          (variant.timeout != pinned.variants[0].timeout || variant.silence != pinned.variants[0].silence);
      if (tally.failures() == 0 || is_relieved || without_limits(grind.spec, index) != own) continue;
      throw BadInput(
          "same_build",
          fmt::format(
              "the build and command have not changed since they failed in grind {}. Give the fix with --ref or "
              "--ship, or use --same-build if it lies outside them",
              grind.record.id));
    }
  }
}

}  // namespace grinder
