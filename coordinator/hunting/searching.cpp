#include "coordinator/hunting/stages.hpp"

namespace grinder {

void narrow_items(Trail& trail) {
  if (trail.items.empty() || !trail.affords(runs_for(15, trail.rate, 15), 0.5, "narrow the lines of --items")) return;
  Step step = trail.step("Which of the lines does it need?", {{"", trail.conditions}}, default_search_runs, 0.5);
  step.kind = Step::Kind::narrow_lines;
  step.search = Json::object({{"group", trail.found.quarry->kind.signature}});
  const std::optional<SearchResult>& found = trail.ask(step).result().search;
  if (found && found->is_found && !found->items.empty()) trail.found.needs.items = trail.items = found->items;
}

void find_commit(Trail& trail) {
  if (trail.goal.bisection.is_null()) return;
  const std::optional<Recipe>& recipe = trail.found.recipe;
  const std::string purpose = "find the commit";
  // The search takes its failure from the recipe's grind.
  if (!recipe || recipe->quarry.failures == 0) return trail.note_lack_of_time(purpose);
  if (!trail.affords(runs_for(10, trail.rate, 10), 1, purpose)) return;
  Step step = trail.step("Since which commit does it fail?", {{"", trail.conditions}}, default_search_runs, 1);
  step.kind = Step::Kind::bisect;
  step.origin = recipe->grind;
  step.search = trail.goal.bisection;
  // An older commit may not have the place at all, and its runs would then say nothing.
  if (!trail.conditions.pause_at.empty()) step.search.set("chaos", Strings{"pauses"});
  const StepResult& result = trail.ask(step).result();
  trail.found.evidence.since = result.id;
  trail.found.since = result.search.value_or(SearchResult{.sentence = result.problem});
}

}  // namespace grinder
