#include "coordinator/application/verification.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "coordinator/analysis/verification_plan.hpp"
#include "coordinator/application/old_failure.hpp"
#include "coordinator/application/spec_review.hpp"
#include "schema/base/error.hpp"
#include "schema/model/agent_spec.hpp"
#include "schema/model/spec_changes.hpp"

namespace grinder {
namespace {

constexpr size_t most_seeds_replayed = 100;

// "1%", "0.01" or 0.01.
std::optional<double> rate_in(const Field& field) {
  if (!field) return std::nullopt;
  const bool is_text = field.json().as<std::string>() != nullptr;
  std::string text = is_text ? std::string(trimmed(field.text(100))) : field.json().dump();
  const bool is_percent = text.ends_with('%');
  if (is_percent) text = std::string(trimmed(text.substr(0, text.size() - 1)));
  char* end = nullptr;
  const double rate = std::strtod(text.c_str(), &end) / (is_percent ? 100 : 1);
  const bool is_rate = *end == '\0' && rate >= 1e-7 && rate < 1;
  if (!is_rate) field.expected("a rate between 0.00001% and 100%, such as 1% or 0.001");
  return rate;
}

void check_request(const Field& request, const GrindFacts& baseline) {
  for (const char* name : {"run", "variants", "search", "stop", "spread", "run_seed"}) {
    if (request[name]) request[name].refuse("verify chooses its own runs");
  }
  if (request["where_failed"] && !request["where_failed"].flag())
    request["where_failed"].refuse("verify always runs where it failed");
  if (baseline.spec.search.chooses_runs())
    throw BadInput("", "a search has no one rate to verify against; grind the bad build first");
}

// Those of the baseline itself come first.
std::vector<int64_t> failing_seeds(const GrindFacts& baseline, const OldFailure& old, Reader& reader) {
  Sources sources = old.sources;
  std::stable_partition(sources.begin(), sources.end(),
                        [&](const auto& source) { return source.first->record.id == baseline.record.id; });
  std::vector<int64_t> seeds;
  for (const auto& [grind, variant] : sources) {
    if (seeds.size() >= most_seeds_replayed) break;
    const RunFilter failures = failures_in(*grind, variant, 1000);
    for (const RunRow& run : reader.runs(grind->record.id, failures)) {
      const bool is_wanted =
          (failures.failed_case || old.titles.contains(run.signature)) && old.agents.contains(run.agent.value_or(""));
      if (is_wanted && seeds.size() < most_seeds_replayed && std::count(seeds.begin(), seeds.end(), run.seed) == 0)
        seeds.push_back(run.seed);
    }
  }
  return seeds;
}

// `fleet` has the agents as they are now, but for a terminal's own.
double speed_up(const GrindFacts& baseline, const OldFailure& old, const Json& given,
                const std::vector<Machine>& fleet) {
  double most = 1;
  for (const auto& entry : baseline.machines) {
    const Machine& then = entry.second;
    if (!old.agents.contains(then.name)) continue;
    const auto now =
        std::find_if(fleet.begin(), fleet.end(), [&](const Machine& known) { return known.name == then.name; });
    const bool is_local = !baseline.record.owner.empty() || now == fleet.end();
    int64_t width = given["parallel"].is_null() ? slots_of(is_local ? then : *now) : given["parallel"].integer();
    if (!is_local) width = std::min(width, slots_of(*now));
    if (!given["max_parallel"].is_null()) width = std::min(width, given["max_parallel"].integer());
    most = std::max(most, static_cast<double>(width) / static_cast<double>(baseline.width_on(then, old.variant)));
  }
  return most;
}

// Why a build that is pinned cannot be the control, or nothing.
std::optional<std::string> obstacle_to_control(const GrindFacts& baseline, const OldFailure& old,
                                               const std::vector<Machine>& fleet) {
  if (baseline.expired) return "the old build's files have expired";
  if (old.titles.empty()) return "it is not known how the case failed";
  Strings too_old;
  for (const Machine& machine : baseline.record.owner.empty() ? fleet : std::vector<Machine>()) {
    if (old.agents.contains(machine.name) && !abilities_lacking({"control"}, machine).empty())
      too_old.push_back(machine.name);
  }
  if (too_old.empty()) return std::nullopt;
  return "the grinder-agent on " + list_some(too_old, 5) + " is too old to run two builds side by side";
}

Json control_of(const GrindFacts& baseline, int variant) {
  Json control = as_a_grind_of_its_own(baseline, variant);
  for (const char* field : {"seed", "run_seed"}) control.erase(field);
  return control;
}

// A verification of a verification looks for the same failure, unless it is told otherwise.
Json with_earlier_choices(Json request, const Search& earlier) {
  if (earlier.kind != Search::Kind::verify) return request;
  if (request["variant"].is_null() && !earlier.variant.empty()) request.set("variant", earlier.variant);
  if (request["group"].is_null() && !earlier.group.empty()) request.set("group", earlier.group);
  return request;
}

// What the spec names is fetched afresh, and set up afresh.
Json new_build(const GrindFacts& shown, int variant, Json changes) {
  Json given = as_a_grind_of_its_own(shown, shown.spec.search.kind == Search::Kind::verify ? 0 : variant);
  for (const char* field : {"commit", "tree", "pins", "sources", "run_seed"}) given.erase(field);
  for (const char* name : {"variant", "group", "where_failed", "below", "no_control"}) changes.erase(name);
  return rerun_of(given, changes);
}

}  // namespace

Json verification_spec(const Verification& asked, Reader& reader, Strings& warnings) {
  const GrindFacts& baseline = asked.baseline;
  const Json request = with_earlier_choices(asked.request, asked.shown.spec.search);
  const Field fields(request);
  check_request(fields, baseline);
  const OldFailure old = old_failure_of(baseline, asked.investigation, fields);
  Json given = new_build(asked.shown, old.variant, request);
  if (old.agents.empty() || baseline.total_of(old.variant).failures() == 0) {
    throw BadInput("", fmt::format("grind {} has no failure{} to verify against, so clean runs would prove nothing",
                                   baseline.record.id, fields["on"] ? " on those agents" : ""));
  }

  const std::vector<Machine> fleet = reader.fleet();
  const bool wants_control = is_pinned(baseline.spec.variants[old.variant]) && !given["same_build"].flag() &&
                             !(fields["no_control"] && fields["no_control"].flag());
  const std::optional<std::string> obstacle = wants_control ? obstacle_to_control(baseline, old, fleet) : std::nullopt;
  if (obstacle) warnings.push_back("it has no control, since " + *obstacle);
  const VerificationGoal goal{.baseline = old.agents,
                              .failures_per_episode = failures_per_episode(old.sources),
                              .may_have_spells = may_have_spells(old.sources),
                              .speed_up = speed_up(baseline, old, given, fleet),
                              .has_control = wants_control && !obstacle,
                              .below = rate_in(fields["below"]),
                              .budget = given["runs"].is_null() ? std::nullopt : std::optional(given["runs"].integer()),
                              .failing_seeds = failing_seeds(baseline, old, reader)};
  if (baseline.spec.run_seed && !goal.has_control) {
    throw BadInput("", fmt::format("every run of grind {} had the same seed, so it does not show how often fresh ones "
                                   "fail. Verify a grind with the usual seeds",
                                   baseline.record.id));
  }

  VerificationPlan plan = plan_verification(goal);
  Strings signatures;
  Strings titles;
  for (const auto& [signature, title] : old.titles) {
    signatures.push_back(signature);
    titles.push_back(title);
  }
  plan.search.set("baseline", baseline.record.id).set("signatures", signatures).set("titles", titles);
  if (old.variant != 0) plan.search.set("variant", baseline.spec.variants[old.variant].name);
  if (!request["group"].text().empty()) plan.search.set("group", request["group"]);
  given.set("runs", plan.runs).set("spread", "each").set("on", on_agents(names_in(old.agents), ""));
  given.set("stop", Json::object({{"failures", 1}})).set("search", plan.search);
  if (goal.has_control) given.set("control", control_of(baseline, old.variant));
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
      if (tally.failures() == 0 || is_relieved || without_limits(grind.spec, index) != own ||
          !agree(pins_of(grind.spec, index), pins_of(pinned, 0)))
        continue;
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
