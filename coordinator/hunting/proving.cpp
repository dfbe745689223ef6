#include <algorithm>

#include "coordinator/hunting/stages.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

// A hunt makes few claims, and the naming of machines may err too.
constexpr double claim_level = 0.005;

}  // namespace

// The runs are new, and take turns, so neither the choice of the claim nor the machines' load can flatter it.
void confirm(Trail& trail, const Claim& claim) {
  std::vector<Setting> settings = {{"without", claim.without(trail.conditions)}, {"with", trail.conditions}};
  if (claim.order) settings[1].conditions.preceded_by = claim.order->earlier_cases;
  // The best of several tries flatters itself.
  const int64_t runs = runs_to_tell(std::max(0.85 * trail.rate, 1.2 * claim.rate_without), claim.rate_without);
  const std::string purpose = "confirm that it needs " + claim.name;
  // If all failures fall on one side, nine settle it. Stopping at a count of both sides' failures favours neither.
  for (bool is_quick = claim.rate_without == 0; trail.affords(8, 0.5, purpose); is_quick = false) {
    Step step =
        trail.step("Does it need " + claim.name + "? Fresh runs decide.", settings, is_quick ? runs : 2 * runs, 0.5);
    // A grind that needs a baseline of its own counts that one's failures too.
    if (is_quick) step.stop.failures = variant_of(step, 0) == baseline_name ? 9 : 20;
    if (claim.order) step.run_seed = claim.order->seed;
    const Answer answer = trail.ask(step);
    if ((answer.trials(0).runs == 0 || answer.trials(1).runs == 0) && !answer.result().problem.empty()) {
      trail.found.left_undone.push_back(purpose + ", which gave no verdict (" + answer.result().problem + ")");
      return;
    }
    const double chance = answer.chance_of_excess(1, 0);
    if (chance <= claim_level) {
      claim.record(trail.found.needs);
      trail.found.evidence.needs = answer.id();
      if (!claim.order) trail.rate = answer.yield(1);
      return;
    }
    if (answer.failures(0) > 0 && chance > 0.05) {
      trail.conditions = settings[0].conditions;
      trail.rate = answer.yield(0);
      return;
    }
    if (!is_quick) return trail.note_lack_of_time(purpose);
  }
}

bool really_hangs(Trail& trail) {
  if (!trail.found.quarry->kind.is_timeout) return true;
  trail.found.hang_limit = trail.limit_for(trail.conditions);
  if (trail.found.hang_limit == trail.patient_limit()) return true;
  Step step = trail.step("Is it a hang, or does it end if it is given longer?", {{"", trail.conditions}},
                         runs_for(6, trail.rate, 6), 0.3);
  step.timeout = trail.patient_limit();
  step.stop.failures = 1;
  trail.found.hang_limit = step.timeout;
  return trail.ask(step).failures() > 0;
}

}  // namespace grinder
