#include <algorithm>
#include <cmath>

#include "coordinator/hunting/stages.hpp"

namespace grinder {
namespace {

Conditions in_company(Conditions conditions, bool company) {
  conditions.company = company;
  return conditions;
}

}  // namespace

void try_company(Trail& trail) {
  const int64_t runs = std::min<int64_t>(runs_for(15, trail.rate, 40), 200);
  if (trail.goal.width == 1 || trail.conditions.company || !trail.affords(24, 0.15, "run it beside copies of itself"))
    return;
  const Conditions crowded = in_company(trail.conditions, true);
  Step step = trail.step("Does it fail more often beside copies of itself?",
                         {{"one at a time", trail.conditions}, {"in company", crowded}}, runs, 0.15);
  step.stop.seconds = std::min(*step.stop.seconds, std::ceil(std::max(10.0, 40 * trail.pace())));
  const Answer answer = trail.ask(step);
  if (answer.chance_of_excess(1, 0) > 0.05) return;
  trail.conditions = crowded;
  trail.rate = answer.yield(1);
}

// Company is also taken on only for speed, so it is a claim only if the failure seems to go without it.
void question_company(Trail& trail) {
  const int64_t runs = runs_for(10, trail.rate, 6);
  if (!trail.conditions.company || !trail.affords(runs, 0.3, "find out whether it needs copies of itself beside it"))
    return;
  const Conditions single = in_company(trail.conditions, false);
  Step step = trail.step("Does it fail one run at a time?", {{"", single}}, runs, 0.3);
  step.stop.failures = 3;
  const Answer answer = trail.ask(step);
  if (answer.failures() >= 3 && answer.yield() >= trail.rate / 3) {
    trail.conditions = single;
    return;
  }
  confirm(trail,
          {"copies of itself beside it", [](Conditions conditions) { return in_company(std::move(conditions), false); },
           answer.yield(), [](Needs& needs) { needs.company = true; }});
}

}  // namespace grinder
