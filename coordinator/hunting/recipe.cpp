#include <algorithm>

#include "coordinator/hunting/stages.hpp"

namespace grinder {
namespace {

// A seed with which most runs fail, and the step that showed it.
std::optional<std::pair<int64_t, GrindId>> telling_seed(Trail& trail, const std::vector<FailingRun>& failing,
                                                        size_t most_tried) {
  constexpr int64_t runs = 8;
  for (size_t index = 0; index < std::min(failing.size(), most_tried) && trail.has_time_for(runs, 0.15); ++index) {
    Step step = trail.step("Does the seed of a failing run bring it again?", {{"", trail.conditions}}, runs, 0.15);
    step.run_seed = failing[index].seed;
    step.stop.passes = 2;
    if (const Answer answer = trail.ask(step); answer.failures() >= runs - 1)
      return std::pair(failing[index].seed, answer.id());
  }
  return std::nullopt;
}

// A pause at the old place says nothing about a race that a change has moved, so fresh ones are drawn beside it, for as
// many runs as would show a much rarer race than the old one was.
Json fresh_pauses(const Trail& trail, double broad_rate) {
  if (trail.conditions.pause_at.empty()) return Json::object();
  return Json::object({{"chaos", Strings{"pauses"}}, {"below", std::clamp(broad_rate / 4, 0.002, 0.02)}});
}

}  // namespace

void measure_recipe(Trail& trail, const std::vector<FailingRun>& failing, double broad_rate) {
  if (!trail.affords(1, 0.5, "measure a recipe")) return;
  const int64_t least = trail.found.quarry->kind.is_timeout || trail.pace() > 0.5 ? 10 : 20;
  const auto measure = [&](const std::string& question, std::optional<int64_t> seed) {
    Step step = trail.step(question, {{"", trail.conditions}},
                           seed ? least : runs_for(trail.conditions.chaos.empty() ? 12 : 8, trail.rate, least), 0.5);
    step.run_seed = seed;
    // Whoever repeats it should get all its runs, unless they might overrun the budget.
    if (trail.has_time_for(4 * step.runs, 0.5)) step.stop = {};
    Answer answer = trail.ask(step);
    if (answer.result().total.runs() > 0) trail.found.recipe = {answer.id(), answer.result().total, answer.trials()};
    return answer;
  };
  const Answer fresh = measure("How often does the recipe fail on fresh runs?", std::nullopt);
  if (fresh.failures() > 0) {
    Json changes = fresh_pauses(trail, broad_rate);
    if (trail.found.hang_limit) changes.set("timeout", trail.found.hang_limit);
    trail.found.baseline = {fresh.id(), changes};
  }
  if (fresh.yield() >= 0.8) return;
  std::vector<FailingRun> candidates = fresh.failing_runs();
  if (candidates.empty() && trail.conditions.pause_at.empty()) candidates = failing;
  const bool draws_from_seed = !trail.conditions.chaos.empty() || trail.conditions.shuffle;
  const auto seed = telling_seed(trail, candidates, draws_from_seed ? 4 : fresh.yield() < 0.5 ? 1 : 0);
  if (seed && draws_from_seed) measure("How often does it fail with that seed, on fresh runs?", seed->first);
  if (seed && !draws_from_seed)
    trail.found.leads.push_back({"seed", "it failed again and again with the seed of a failing run", seed->second});
}

}  // namespace grinder
