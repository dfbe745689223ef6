#include <algorithm>
#include <cmath>

#include "coordinator/hunting/stages.hpp"
#include "schema/model/label_expression.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

// A hunt makes few claims, and the naming of machines may err too.
constexpr double claim_level = 0.005;

Conditions in_company(Conditions conditions, bool company) {
  conditions.company = company;
  return conditions;
}

// The runs are new, and take turns, so neither the choice of the claim nor the machines' load can flatter it.
void put_to_the_test(Trail& trail, const Claim& claim) {
  const std::vector<Setting> settings = {{"without", claim.without(trail.conditions)}, {"with", trail.conditions}};
  // The best of several tries flatters itself.
  const int64_t runs = runs_to_tell(std::max(0.85 * trail.rate, 1.2 * claim.rate_without), claim.rate_without);
  const std::string purpose = "confirm that it needs " + claim.name;
  // If all failures fall on one side, nine settle it. Stopping at a count of both sides' failures favours neither.
  for (bool is_quick = claim.rate_without == 0; trail.affords(8, 0.5, purpose); is_quick = false) {
    Step step =
        trail.step("Does it need " + claim.name + "? Fresh runs decide.", settings, is_quick ? runs : 2 * runs, 0.5);
    // A grind that needs a baseline of its own counts that one's failures too.
    if (is_quick) step.stop.failures = variant_of(step, 0) == baseline_name ? 9 : 20;
    const Answer answer = trail.ask(step);
    const double chance = answer.chance_of_excess(1, 0);
    if (chance <= claim_level) {
      claim.record(trail.found.needs);
      trail.found.evidence.needs = answer.id();
      trail.rate = answer.yield(1);
      return;
    }
    if (answer.failures(0) > 0 && chance > 0.05) {
      trail.conditions = settings[0].conditions;
      trail.rate = answer.yield(0);
      return;
    }
    if (is_quick) continue;
    trail.found.ran_out_of_time = true;
    trail.found.left_undone.push_back(purpose);
    return;
  }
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
  put_to_the_test(trail, {"copies of itself beside it",
                          [](Conditions conditions) { return in_company(std::move(conditions), false); },
                          answer.yield(), [](Needs& needs) { needs.company = true; }});
}

// One with which most runs fail.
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

void narrow_items(Trail& trail) {
  if (trail.items.empty() || !trail.affords(runs_for(15, trail.rate, 15), 0.5, "narrow the lines of --items")) return;
  Step step = trail.step("Which of the lines does it need?", {{"", trail.conditions}}, default_search_runs, 0.5);
  step.kind = Step::Kind::narrow_lines;
  step.search = Json::object({{"group", trail.found.quarry->kind.signature}});
  const std::optional<SearchResult>& found = trail.ask(step).result().search;
  if (found && found->is_found && !found->items.empty()) trail.found.needs.items = trail.items = found->items;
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

void confirm(Trail& trail, const Claims& claims) {
  // The latest first, since the earlier ones were chosen without it.
  std::for_each(claims.rbegin(), claims.rend(), [&](const Claim& claim) { put_to_the_test(trail, claim); });
  question_company(trail);
}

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
  const bool draws_chaos = !trail.conditions.chaos.empty();
  const auto seed = telling_seed(trail, candidates, draws_chaos ? 4 : fresh.yield() < 0.5 ? 1 : 0);
  if (seed && draws_chaos) measure("How often does it fail with that seed, on fresh runs?", seed->first);
  if (seed && !draws_chaos)
    trail.found.leads.push_back({"seed", "it failed again and again with the seed of a failing run", seed->second});
}

void ask_valgrind(Trail& trail) {
  constexpr int64_t slowdown = 50;
  const auto has_valgrind = [](const Machine& machine) {
    return std::count(machine.tools.begin(), machine.tools.end(), "valgrind") > 0;
  };
  Strings able;
  for (const Machine& machine : trail.machines()) {
    if (has_valgrind(machine)) able.push_back(quote_label(machine.name));
  }
  for (const char* tool : {"memcheck", "helgrind"}) {
    if (able.empty() || !trail.affords(slowdown, 0.3, std::string("run it under ") + tool)) return;
    Conditions conditions{.alone = trail.conditions.alone, .preceded_by = trail.conditions.preceded_by, .tool = tool};
    Step step = trail.step(std::string("What does ") + tool + " say?", {{"", conditions}}, 2, 0.3);
    step.on = step.on.empty() ? join(able, " || ") : "(" + step.on + ") && (" + join(able, " || ") + ")";
    step.stop.failures = 1;
    step.timeout = std::ceil(std::min(std::max(20.0, 4 * slowdown * trail.pace()), std::max(trail.time_left(), 1.0)));
    const StepResult& result = trail.ask(step).result();
    std::string answer = "It reported nothing about the program's own code.";
    for (const FailureKind& kind : result.whole.kinds) {
      // In a static program, Valgrind cannot tell the C library's own tricks from faults.
      const bool is_of_libc = kind.title.find(" in _") != std::string::npos && !kind.title.ends_with(')');
      if (kind.is_timeout || is_of_libc || (trail.found.quarry && kind.is_same_as(trail.found.quarry->kind))) continue;
      const std::string title = kind.title.substr(kind.title.starts_with("Valgrind: ") ? kind.title.find(' ') + 1 : 0);
      trail.found.leads.push_back({tool, title, result.id});
      answer = "It reported: " + title;
      break;
    }
    if (result.total[Outcome::timeout] > 0 && result.total[Outcome::timeout] == result.total.runs())
      answer = "It did not end in time.";
    if (result.total.runs() > 0) trail.found.steps.back().answer = answer;
  }
}

void find_commit(Trail& trail) {
  if (trail.goal.bisection.is_null()) return;
  const std::optional<Recipe>& recipe = trail.found.recipe;
  if (!recipe || recipe->quarry.failures == 0) trail.rate = 0;
  if (!trail.affords(runs_for(10, trail.rate, 10), 1, "find the commit")) return;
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
