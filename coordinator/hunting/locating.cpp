#include <fmt/core.h>

#include <algorithm>

#include "coordinator/hunting/stages.hpp"
#include "schema/model/label_expression.hpp"

namespace grinder {
namespace {

// An expression for machines that have not run, and that only some of the tie's explanations fit. "" if there are none.
std::string tie_breakers(const Strings& tie, const std::vector<Machine>& machines, const TrialsByAgent& ran) {
  for (const Machine& machine : machines) {
    if (ran.contains(machine.name)) continue;
    std::array<std::string, 2> sides;
    for (const std::string& explanation : tie) {
      std::string& side = sides.at(LabelExpression::parse(explanation).matches(machine) ? 0 : 1);
      if (side.empty()) side = explanation;
    }
    if (!sides[0].empty() && !sides[1].empty()) return fmt::format("({}) && !({})", sides[0], sides[1]);
  }
  return "";
}

class Location {
 public:
  explicit Location(Trail& trail) : trail_(trail) {}

  void add(const Answer& answer) {
    for (const auto& [agent, trials] : answer.by_agent()) agents_[agent] += trials;
    const Dependence& own = answer.result().dependence;
    dependence_ = {std::max(dependence_.failures_per_episode, own.failures_per_episode),
                   std::max(dependence_.overdispersion, own.overdispersion)};
    if (!could_show_suspects(agents_)) return;
    suspects_ = SuspectFinder(answer.id(), trail_.machines()).find(agents_, dependence_);
  }

  bool agents_differ() const { return suspects_.finding != Suspects::Finding::no_evidence; }
  Strings tie() const {
    return suspects_.finding == Suspects::Finding::named ? suspects_.leaders.at(0).explanations : Strings();
  }
  const TrialsByAgent& agents() const { return agents_; }

  // Those that fail at least a third as often as the worst, or all if nothing sets them apart.
  TrialsByAgent worst_agents() const {
    double worst = 0;
    for (const auto& [agent, trials] : agents_) worst = std::max(worst, rate_of(trials));
    TrialsByAgent chosen = agents_;
    if (agents_differ()) std::erase_if(chosen, [&](const auto& entry) { return rate_of(entry.second) < worst / 3; });
    return chosen;
  }

 private:
  Trail& trail_;
  TrialsByAgent agents_;
  Dependence dependence_;
  SuspectConclusion suspects_;
};

}  // namespace

void locate(Trail& trail) {
  constexpr int most_tie_breaks = 3;
  const int64_t runs_each = runs_for(12, trail.rate, 10);
  if (trail.machines().size() < 2 || !trail.affords(runs_each / 3, 0.25, "find out which machines it fails on")) return;
  Location location(trail);
  const Answer first =
      trail.ask(trail.step_everywhere("Which machines does it fail on?", trail.conditions, runs_each, 0.25));
  location.add(first);
  if (location.agents_differ() && location.tie().empty() && trail.has_time_for(runs_each, 0.25))
    location.add(trail.ask(
        trail.step_everywhere("Which label sets those machines apart?", trail.conditions, 2 * runs_each, 0.25)));
  for (int turn = 0; turn < most_tie_breaks; ++turn) {
    const std::string on = tie_breakers(location.tie(), trail.machines(), location.agents());
    if (on.empty() || !trail.affords(runs_each / 2, 0.2, "run it on " + on + ", which would tell the labels apart"))
      break;
    Step step = trail.step("Does it fail on " + on + "?", {{"", trail.conditions}}, 2 * runs_each, 0.2);
    step.on = on;
    const Answer answer = trail.ask(step);
    if (answer.trials().runs == 0) break;
    location.add(answer);
  }
  trail.found.where = location.tie();
  trail.found.evidence.where = first.id();
  const Trials worst = sum_of(location.worst_agents());
  if (worst.failures == 0) return;
  trail.focus_on(names_in(location.worst_agents()));
  trail.rate = rate_of(worst);
}

}  // namespace grinder
