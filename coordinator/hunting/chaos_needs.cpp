#include <algorithm>
#include <cmath>

#include "coordinator/hunting/stages.hpp"

namespace grinder {
namespace {

Conditions under(Conditions conditions, Strings chaos) {
  conditions.chaos = std::move(chaos);
  conditions.pause_at.clear();
  return conditions;
}

ConditionSet acting_in(const FailingRun& run) {
  return run.chaos.drawn & ~run.chaos.unable;
}

// The few that failing runs drew most often, for how seldom they are drawn.
std::vector<size_t> likely_conditions(const std::vector<FailingRun>& failing, ConditionSet offered) {
  constexpr size_t most = 3;
  std::vector<std::pair<double, size_t>> scored;
  for (size_t condition = 0; condition < offered.size(); ++condition) {
    const auto drew = static_cast<double>(std::count_if(
        failing.begin(), failing.end(), [&](const FailingRun& run) { return acting_in(run).test(condition); }));
    const auto all = static_cast<double>(failing.size());
    const double chance = chance_of_drawing(condition, offered);
    if (drew == 0 || drew < 0.3 * all) continue;
    const double score = (drew - all * chance) / std::sqrt(chance * (1 - chance));
    // Only pauses can be narrowed to a place, so they are always tried.
    if (score > 0 || condition == ChaosCondition::pauses)
      scored.emplace_back(condition == ChaosCondition::pauses ? INFINITY : score, condition);
  }
  std::stable_sort(scored.begin(), scored.end(), [](const auto& a, const auto& b) { return a.first > b.first; });
  std::vector<size_t> likely;
  for (size_t index = 0; index < std::min(scored.size(), most); ++index) likely.push_back(scored[index].second);
  return likely;
}

// Several conditions may bring one failure. One that names a fault says more than one that only takes time away.
double worth_of(size_t condition) {
  if (condition == ChaosCondition::freeze || condition == ChaosCondition::noise ||
      condition == ChaosCondition::one_core)
    return 1;
  return condition == ChaosCondition::pauses ? 6 : 8;
}

// Nothing if none is enough by itself.
std::optional<std::vector<FailingRun>> choose_one_condition(Trail& trail, const std::vector<size_t>& likely,
                                                            double rate_without) {
  std::vector<Setting> settings = {{"no chaos", under(trail.conditions, {})}};
  for (const size_t condition : likely) {
    const std::string name(condition_names.at(condition));
    settings.push_back({name, under(trail.conditions, {name})});
  }
  Step step =
      trail.step("Which condition does it need?", settings, runs_for(rate_without > 0 ? 12 : 4, trail.rate, 12), 0.3);
  if (rate_without == 0) step.stop.failures = trail.found.quarry->kind.is_timeout ? 4 : trail.has_slow_runs() ? 6 : 10;
  const Answer answer = trail.ask(step);
  size_t best = 0;
  double best_worth = 0;
  for (size_t index = 1; index < settings.size(); ++index) {
    const double worth = (answer.yield(index) - rate_without) * worth_of(likely[index - 1]);
    const bool stands_out = rate_without == 0 || answer.chance_of_excess(index, 0) < 0.05;
    if (stands_out && worth > best_worth) std::tie(best, best_worth) = std::pair(index, worth);
  }
  if (best == 0) return std::nullopt;
  trail.conditions = settings[best].conditions;
  trail.rate = answer.yield(best);
  return answer.failing_runs(best);
}

// What failing runs show of how a condition acted.
std::function<void(Needs&)> recorder_of(const std::string& condition, const std::vector<FailingRun>& failing,
                                        bool is_the_only_one) {
  const bool has_telling_setting = condition == "time-zone" || condition == "locale" || condition == "clock";
  std::string setting;
  Seconds stall = 0;
  for (const FailingRun& run : failing) {
    if (setting.empty() && has_telling_setting && run.chaos.settings.contains(condition))
      setting = run.chaos.settings.at(condition);
    if (is_the_only_one && run.chaos.stall > 0 && (stall == 0 || run.chaos.stall < stall)) stall = run.chaos.stall;
  }
  return [=](Needs& needs) {
    needs.chaos.push_back(condition);
    if (!is_the_only_one) return;
    needs.setting = setting;
    needs.stall = stall;
  };
}

}  // namespace

std::vector<FailingRun> try_chaos(Trail& trail) {
  const int64_t runs = std::min<int64_t>(runs_for(30, trail.rate, 150), 600);
  if (!trail.affords(24, 0.3, "run it under chaos")) return {};
  const Conditions chaotic = under(trail.conditions, trail.goal.chaos);
  Step step = trail.step("Does it fail more often under chaos?", {{"no chaos", trail.conditions}, {"chaos", chaotic}},
                         runs, 0.3);
  step.stop.seconds = std::min(*step.stop.seconds, std::ceil(std::max(40.0, 60 * trail.pace())));
  step.stop.failures = trail.found.quarry->kind.is_timeout ? 12 : 80;
  const Answer answer = trail.ask(step);
  if (answer.chance_of_excess(1, 0) > 0.1) return {};
  trail.conditions = chaotic;
  trail.rate = answer.yield(1);
  return answer.failing_runs(1);
}

std::vector<FailingRun> simplify_chaos(Trail& trail, std::vector<FailingRun> failing, double rate_without,
                                       Claims& claims) {
  const ConditionSet offered = conditions_named(trail.conditions.chaos);
  const std::vector<size_t> likely = likely_conditions(failing, offered);
  if (offered.count() > 1 && !likely.empty() &&
      trail.affords(runs_for(4, trail.rate, 8), 0.3, "find out which condition it needs")) {
    ConditionSet shared = offered;
    for (const FailingRun& run : failing) shared &= acting_in(run);
    if (auto own = choose_one_condition(trail, likely, rate_without)) {
      // The earlier runs paused at places too.
      if (trail.conditions.chaos == Strings{"pauses"}) own->insert(own->end(), failing.begin(), failing.end());
      failing = std::move(*own);
    } else if (shared.any() && shared.count() <= 4) {
      trail.conditions.chaos = names_of(shared);
    }
  }
  const Strings chaos = trail.conditions.chaos;
  if (chaos == Strings{"pauses"}) {
    if (const std::vector<ListedPause> places = narrow_pauses(trail, failing); !places.empty()) {
      claims.push_back({places.size() == 1 ? "that pause" : "those pauses",
                        [](Conditions conditions) { return under(std::move(conditions), {}); }, rate_without,
                        [places](Needs& needs) {
                          needs.chaos = {"pauses"};
                          needs.places = places;
                        }});
      return failing;
    }
  }
  for (const std::string& condition : chaos) {
    const auto without = [condition](Conditions conditions) {
      std::erase(conditions.chaos, condition);
      return conditions;
    };
    claims.push_back({condition == all_conditions ? "chaos" : condition, without, rate_without,
                      recorder_of(condition, failing, chaos.size() == 1)});
  }
  return failing;
}

void note_unproven_chaos(Trail& trail) {
  if (!trail.conditions.is_provoked() || !trail.found.needs.chaos.empty()) return;
  ConditionSet shared = conditions_named(trail.goal.chaos);
  int64_t count = 0;
  GrindId example = 0;
  for (const auto& [step, result] : trail.history()) {
    for (size_t setting = 0; setting < step.settings.size() && !step.run_seed; ++setting) {
      if (step.settings[setting].conditions.chaos != trail.goal.chaos) continue;
      for (const FailingRun& run : trail.seen_again(*result).failing_runs(setting)) {
        shared &= acting_in(run);
        example = result->id;
        ++count;
      }
    }
  }
  if (count == 0) return;
  const std::string runs = count == 1 ? "a failing run" : "each of " + count_of(count, "failing run");
  const std::string drawn = shared.none() ? "" : "; " + runs + " drew " + join(names_of(shared), ", ");
  trail.found.leads.push_back({"chaos", "it may need chaos" + drawn, example});
}

}  // namespace grinder
