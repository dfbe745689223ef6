#include "coordinator/analysis/verification_plan.hpp"

#include <algorithm>
#include <cmath>

#include "coordinator/analysis/evidence.hpp"
#include "coordinator/statistics/exact_tests.hpp"

namespace grinder {
namespace {

constexpr int64_t longest_default_verification = 1'000'000;
constexpr int64_t seeds_always_replayed = 20;

int64_t rounded_up(double runs) {
  return static_cast<int64_t>(std::ceil(std::min(runs, 1e15)));
}

// So that the bound which is printed with a clean result lies below the rate.
int64_t runs_to_show_below(double rate) {
  return rounded_up(std::log(0.05) / std::log1p(-rate));
}

int64_t runs_needed(const VerificationGoal& goal, const Trials& seen, int64_t episodes) {
  if (goal.has_control) {
    // The pairs are the proof. This only keeps a day with many failures from making the bound on the rate useless.
    const int64_t usual = (pairs_for_a_fix * seen.runs + seen.failures - 1) / seen.failures;
    const int64_t needed = std::min({*clean_runs_needed(seen, false_fixed_chance), usual, default_search_runs / 10});
    return std::max(needed, pairs_for_a_fix);
  }
  // Spells pass in time and not in runs, so more slots must not make it shorter on the clock.
  const double stretch = goal.may_have_spells ? goal.speed_up : 1;
  const auto needed = static_cast<double>(*clean_runs_needed({episodes, seen.runs}, false_fixed_chance));
  // A test that always failed may have been in one long spell.
  return std::max(rounded_up(needed * stretch), pairs_for_a_fix);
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

}  // namespace

VerificationPlan plan_verification(const VerificationGoal& goal) {
  const Trials seen = sum_of(goal.baseline);
  const int64_t episodes = as_independent(seen, goal.failures_per_episode).failures;
  int64_t needed = runs_needed(goal, seen, episodes);
  int64_t budget = default_search_runs;
  if (goal.below) {
    const double worth = static_cast<double>(seen.failures) / static_cast<double>(episodes);
    const int64_t for_bound = rounded_up(static_cast<double>(runs_to_show_below(*goal.below)) * worth);
    needed = std::max(needed, for_bound);
    budget = std::clamp(2 * for_bound, budget, longest_default_verification);
  }
  budget = goal.budget.value_or(budget);

  // They can only refute a fix, so they never crowd out the runs that could prove one.
  const int64_t room = budget >= needed ? budget - needed : budget;
  const int64_t replayed = std::min({std::ssize(goal.failing_seeds), std::max(needed, seeds_always_replayed), room});
  const int64_t runs = goal.has_control ? budget : std::min(needed + replayed, budget);
  Json search = Json::object({{"kind", "verify"},
                              {"failures", seen.failures},
                              {"runs", seen.runs},
                              {"episodes", episodes},
                              {"needed_runs", needed},
                              {"seeds", Json::Array(goal.failing_seeds.begin(), goal.failing_seeds.begin() + replayed)},
                              {"shares", shares_of(runs, goal.baseline)}});
  if (goal.below) search.set("below", *goal.below);
  if (goal.has_control && !goal.budget) {
    const double lowest_likely_rate = rate_interval(episodes, seen.runs).low;
    search.set("patience", std::max<int64_t>(30, rounded_up(10 / lowest_likely_rate)));
  }
  return {runs, search};
}

}  // namespace grinder
