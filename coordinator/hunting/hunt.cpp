#include "coordinator/hunting/hunt.hpp"

#include <algorithm>

#include "coordinator/hunting/stages.hpp"

namespace grinder {
namespace {

// Below this, it pays to look for a way to make the failure more frequent.
constexpr double frequent = 0.6;

// False if what seemed a hang was only a slow run.
bool explain(Trail& trail, const TestTraits& test, const Sighting& first) {
  Claims claims;
  std::vector<FailingRun> failing = gather(trail, first);
  const bool came_unprovoked = !trail.conditions.is_provoked();
  if (came_unprovoked) locate(trail);
  const bool has_order = test.is_suite && !trail.found.test_case.empty();
  if (has_order && came_unprovoked && trail.rate < 0.3) try_shuffle(trail);
  const bool tries_alone_first = has_order && (trail.rate >= 0.1 || !came_unprovoked);
  if (tries_alone_first) try_alone(trail, claims);
  if (test.is_java && came_unprovoked) climb_ladder(trail, claims);
  const auto is_rare = [&] { return came_unprovoked && claims.empty() && trail.rate < frequent; };
  if (is_rare()) try_company(trail);
  const double rate_without_chaos = came_unprovoked ? trail.rate : 0;
  if (is_rare()) {
    if (std::vector<FailingRun> provoked = try_chaos(trail); !provoked.empty()) failing = std::move(provoked);
  }
  const double broad_rate = trail.rate;
  if (!trail.conditions.chaos.empty()) failing = simplify_chaos(trail, std::move(failing), rate_without_chaos, claims);
  if (!really_hangs(trail)) return false;
  if (has_order && !tries_alone_first) try_alone(trail, claims);
  if (!came_unprovoked) locate(trail);
  narrow_items(trail);
  // The latest first, since the earlier ones were chosen without it.
  std::for_each(claims.rbegin(), claims.rend(), [&](const Claim& claim) { confirm(trail, claim); });
  question_company(trail);
  measure_recipe(trail, failing, broad_rate);
  note_unproven_chaos(trail);
  if (trail.conditions.shuffle && !trail.found.needs.any())
    trail.found.left_undone.emplace_back("confirm that it needs its cases shuffled");
  return true;
}

void start_afresh(Trail& trail) {
  HuntFindings& found = trail.found;
  found.where.clear();
  found.needs = {};
  found.recipe.reset();
  found.baseline.reset();
  found.hang_limit.reset();
  found.leads.clear();
  trail.items = trail.goal.items;
  trail.lose_focus();
}

HuntFinding follow(Trail& trail) {
  HuntFindings& found = trail.found;
  found.test_case = trail.goal.test_case;
  const std::optional<TestTraits> test = first_look(trail);
  if (!test) return HuntFinding::no_verdict;
  std::optional<Sighting> seen = reproduce(trail, *test);
  while (seen && !explain(trail, *test, *seen)) {
    start_afresh(trail);
    found.quarry.reset();
    found.test_case = trail.goal.test_case;
    trail.conditions = {};
    trail.be_patient();
    seen = reproduce(trail, *test);
  }
  // What the test does by itself matters more than what it can be driven to.
  if (seen && trail.conditions.is_provoked()) try_plainly_again(trail);
  if (const auto plain = seen ? other_plain_failure(trail) : std::nullopt) {
    start_afresh(trail);
    trail.be_patient();
    explain(trail, *test, *plain);
  }
  if (seen) find_commit(trail);
  if (test->is_native) ask_valgrind(trail);
  if (!seen) return HuntFinding::not_reproduced;
  if (found.needs.any() || !found.where.empty()) return HuntFinding::explained;
  const auto has_passed = [&](const auto& asked) {
    const Trials trials = trail.seen_again(*asked.second).trials();
    const bool is_comparable =
        asked.first.test_case == found.test_case && asked.first.settings[0].conditions.is_plain();
    return is_comparable && asked.first.kind == Step::Kind::runs &&
           sum_of(sightings_of(*asked.second, found.test_case).settings.at(0).agents).failures < trials.runs;
  };
  const bool never_passed =
      test->always_failed && std::none_of(trail.history().begin(), trail.history().end(), has_passed);
  return never_passed && found.recipe && found.recipe->tally[Outcome::pass] == 0 ? HuntFinding::always_fails
                                                                                 : HuntFinding::reproduced;
}

// Runs that were stopped at a failure, or sent where failures came, flatter the rate. They count only while there is
// no failure among them.
void sum_plain_runs(const Trail& trail, HuntFindings& found) {
  Trials all;
  std::optional<std::pair<Trials, std::string>> measured;
  int64_t most_runs = 0;
  GrindId largest = 0;
  for (const auto& [step, result] : trail.history()) {
    if (step.kind != Step::Kind::runs || step.run_seed || step.items != trail.goal.items ||
        !step.settings[0].conditions.is_plain())
      continue;
    const bool is_of_quarry =
        step.test_case == found.test_case || sightings_of(*result, found.test_case).test_case == found.test_case;
    Trials trials = trail.seen_again(*result).trials();
    if (!is_of_quarry || !found.quarry) trials.failures = 0;
    all += trials;
    if (trials.runs > most_runs) std::tie(most_runs, largest) = std::pair(trials.runs, result->id);
    const bool is_fixed = !step.stop.failures && !step.stop.passes && step.test_case == found.test_case &&
                          result->id != (found.quarry ? found.quarry->grind : 0);
    const auto rank = [](const Trials& own, const std::string& on) { return std::pair(on.empty(), own.runs); };
    if (is_fixed && trials.runs > 0 && (!measured || rank(trials, step.on) > rank(measured->first, measured->second))) {
      measured = {trials, step.on};
      found.evidence.plainly = result->id;
    }
  }
  found.has_failed_plainly = all.failures > 0;
  if (all.runs > 0 && all.failures == 0) {
    found.plainly = all;
    found.evidence.plainly = largest;
  } else if (measured) {
    std::tie(found.plainly, found.plainly_on) = *measured;
  }
}

void list_other_failures(const Trail& trail, HuntFindings& found) {
  for (const auto& [step, result] : trail.history()) {
    // Other builds and other tools have failures of their own.
    if (step.kind != Step::Kind::runs || !step.settings.back().conditions.tool.empty()) continue;
    std::vector<FailureKind> kinds = result->cases.empty() ? result->whole.kinds : std::vector<FailureKind>();
    for (const Sightings& view : result->cases) kinds.insert(kinds.end(), view.kinds.begin(), view.kinds.end());
    for (const FailureKind& kind : kinds) {
      const auto is_this = [&](const Quarry& known) { return known.kind.is_same_as(kind); };
      const bool may_be_slow = kind.is_timeout && step.timeout && step.timeout != trail.patient_limit();
      if (!may_be_slow && !(found.quarry && is_this(*found.quarry)) &&
          std::none_of(found.others.begin(), found.others.end(), is_this))
        found.others.push_back({kind, result->id});
    }
  }
}

}  // namespace

HuntPlan plan_hunt(const HuntGoal& goal, std::span<const StepResult> results) {
  Trail trail(goal, results);
  HuntPlan plan;
  try {
    trail.found.finding = follow(trail);
  } catch (Unanswered& unanswered) {
    plan.next = std::move(unanswered.step);
  }
  plan.found = trail.found;
  sum_plain_runs(trail, plan.found);
  list_other_failures(trail, plan.found);
  return plan;
}

}  // namespace grinder
