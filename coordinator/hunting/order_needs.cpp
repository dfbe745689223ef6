#include "coordinator/hunting/stages.hpp"

namespace grinder {
namespace {

Conditions by_itself(Conditions conditions) {
  conditions.alone = true;
  conditions.shuffle = false;
  conditions.preceded_by.clear();
  return conditions;
}

Conditions after_cases(Conditions conditions, const Strings& cases) {
  conditions.alone = false;
  conditions.preceded_by = cases;
  conditions.shuffle = false;
  return conditions;
}

// Empty if the search named no cases.
SearchResult earlier_cases(Trail& trail, const std::string& question, GrindId origin, const Json& search) {
  if (!trail.affords(runs_for(15, trail.rate, 15), 0.5, "find out which of the other cases matter")) return {};
  Step step = trail.step(question, {{"", trail.conditions}}, default_search_runs, 0.5);
  step.kind = Step::Kind::narrow_cases;
  step.origin = origin;
  step.search = Json::object({{"case", trail.found.test_case}, {"search", search}});
  const std::optional<SearchResult>& found = trail.ask(step).result().search;
  return found && found->is_found ? *found : SearchResult();
}

// Some runners leave their usual order only to shuffle.
bool can_run_in_order(Trail& trail, const SearchResult& earlier) {
  if (!earlier.seed) return true;
  const Step step =
      trail.step("Can the runner be given that order?", {{"", after_cases(trail.conditions, earlier.items)}}, 1, 0.2);
  return trail.ask(step).trials().runs > 0;
}

void find_polluters(Trail& trail, const Answer& comparison, Claims& claims) {
  const SearchResult found = earlier_cases(trail, "Which earlier cases does it need?", comparison.id(), Json::object());
  const Strings& polluters = found.items;
  claims.push_back({polluters.empty() ? "the other cases" : list_some(polluters, 3) + " before it", by_itself,
                    comparison.yield(1), [polluters](Needs& needs) {
                      needs.after = polluters;
                      needs.suite = polluters.empty();
                    }});
  if (polluters.empty()) return;
  if (can_run_in_order(trail, found)) {
    trail.conditions = after_cases(trail.conditions, polluters);
  } else {
    // The recipe stays the shuffled suite, since a fix may well change the order that this seed gives.
    claims.back().order = {polluters, *found.seed};
  }
}

// A shuffle sometimes puts it before the cases that it leans on.
void find_forerunners(Trail& trail, const Answer& comparison, Claims& claims) {
  const Conditions in_suite = trail.conditions;
  const SearchResult found =
      earlier_cases(trail, "Which earlier cases let it pass?", comparison.id(), Json::object({{"find", "pass"}}));
  const Strings forerunners = can_run_in_order(trail, found) ? found.items : Strings();
  trail.conditions = by_itself(in_suite);
  trail.rate = comparison.yield(1);
  claims.push_back({"to run alone",
                    [forerunners](Conditions conditions) { return after_cases(std::move(conditions), forerunners); },
                    in_suite.shuffle ? 0 : comparison.yield(0),
                    [forerunners](Needs& needs) {
                      needs.alone = true;
                      needs.without = forerunners;
                    }});
}

// The rate by which it is sized may have been a lucky one, so it is made again if too few runs failed to tell.
std::optional<Answer> compare_with_alone(Trail& trail) {
  constexpr int most_tries = 3;
  const std::string purpose = "find out whether the case fails alone";
  const std::vector<Setting> settings = {{"in its suite", trail.conditions}, {"alone", by_itself(trail.conditions)}};
  int64_t runs = runs_for(8, trail.rate, 6);
  for (int tries = 0; tries < most_tries; ++tries, runs *= 2) {
    if (!trail.affords(runs, 0.3, purpose)) return std::nullopt;
    Answer answer = trail.ask(trail.step("Does the case fail alone?", settings, runs, 0.3));
    if (answer.trials(1).runs == 0 || answer.failures(1) > 0 || answer.chance_of_excess(0, 1) < 0.05) return answer;
  }
  trail.found.left_undone.push_back(purpose + ", since it failed too seldom");
  return std::nullopt;
}

}  // namespace

void try_shuffle(Trail& trail) {
  Conditions shuffled = trail.conditions;
  if (std::exchange(shuffled.shuffle, true) || !trail.affords(24, 0.2, "run it shuffled")) return;
  const Answer answer = trail.ask(trail.step("Does it fail more often with its cases shuffled?",
                                             {{"in order", trail.conditions}, {"shuffled", shuffled}}, 24, 0.2));
  if (answer.chance_of_excess(1, 0) > 0.1) return;
  trail.conditions = shuffled;
  trail.rate = answer.yield(1);
}

void try_alone(Trail& trail, Claims& claims) {
  const std::optional<Answer> comparison = compare_with_alone(trail);
  if (!comparison) return;
  const Answer& answer = *comparison;
  if (answer.trials(1).runs == 0) {
    trail.found.left_undone.push_back("try the case alone, which gave no verdict" +
                                      (answer.result().problem.empty() ? "" : " (" + answer.result().problem + ")"));
  } else if (answer.chance_of_excess(0, 1) < 0.05 && answer.yield(1) < answer.yield(0) / 3) {
    find_polluters(trail, answer, claims);
  } else if (answer.chance_of_excess(1, 0) < 0.05 && answer.yield(1) > 0.9) {
    find_forerunners(trail, answer, claims);
  } else if (answer.failures(1) > 0) {
    // Its runs are quicker so, and nothing is claimed.
    trail.conditions = by_itself(trail.conditions);
    trail.rate = answer.yield(1);
  }
}

}  // namespace grinder
