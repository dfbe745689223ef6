#include "coordinator/triage/case_ruling.hpp"

#include <algorithm>

namespace grinder {
namespace {

// These two are for each look. The cases of a build share them, since one false alarm keeps the build red.
constexpr double false_alarm_chance = 0.001;
constexpr double chance_that_is_a_sign = 0.05;
constexpr double chance_worth_a_look = 0.35;
constexpr double most_added_rate = 0.25;
constexpr int64_t rounds_for_always = 20;
constexpr int64_t rounds_to_confirm_always = 3;

class CaseJudge {
 public:
  CaseJudge(const RedBuildCase& test, const CaseRuns& runs, const TriageGoal& goal, int64_t check_rounds)
      : test_(test), runs_(runs), goal_(goal), check_rounds_(check_rounds) {}

  Ruling ruling() const {
    const auto cases = static_cast<double>(goal_.cases.size());
    for (const Way way : all_ways) {
      if (runs_[way].base_lacks_case || in(way).chance_of_excess() <= false_alarm_chance / cases)
        return {TriageFinding::is_new, way};
    }
    for (const Way way : all_ways) {
      if (in(way).chance_of_excess() < chance_that_is_a_sign / cases) return asking(way);
    }
    for (const Way way : {way_suite, way_order}) {
      const bool is_expected = test_.is_broken_on_main || always_fails(way_alone, rounds_for_always);
      if (always_fails(way, is_expected ? rounds_to_confirm_always : rounds_for_always))
        return {TriageFinding::broken_before, way};
      if (shows_flake(way)) return {TriageFinding::flake, way};
    }
    if (always_fails(way_alone, rounds_for_always)) return after_always_failing_alone();
    if (!shows_flake(way_alone)) return asking_where_it_fails();
    // The change may have brought a case that pollutes this one.
    const Contest& suite = in(way_suite);
    if (suite.change().passes == 0 && suite.base().passes > 0) return asking(way_suite);
    const int64_t rounds = suite.chance_of_excess() < chance_worth_a_look ? 3 * check_rounds_ : check_rounds_;
    if (!runs_[way_suite].is_open || suite.rounds() >= rounds) return {TriageFinding::flake, way_alone};
    return {.wanted = 1U << way_suite, .only_needs_check = true};
  }

 private:
  const Contest& in(Way way) const { return runs_[way].contest; }

  static Ruling asking(Way way) { return {.way = way, .wanted = 1U << way}; }

  bool always_fails(Way way, int64_t rounds) const {
    const Contest& contest = in(way);
    return contest.base().passes == 0 && contest.base().alike >= rounds && contest.change().runs() >= rounds;
  }

  // A case that never fails alone may need its suite, so history speaks only for runs that could have failed.
  bool shows_flake(Way way) const {
    const Contest& contest = in(way);
    const bool is_seen_on_main = test_.is_flaky_on_main && (way != way_alone || contest.change().alike > 0);
    return (contest.base().alike > 0 || is_seen_on_main) && contest.base().passes > 0 && contest.change().passes > 0 &&
           contest.adds_less_than(most_added_rate);
  }

  // It may only need another case to run first, and pass in its suite without the change.
  Ruling after_always_failing_alone() const {
    const Contest& suite = in(way_suite);
    if (suite.change().passes > 0 && suite.base().passes > 0 && suite.adds_less_than(most_added_rate))
      return {TriageFinding::flake, way_alone};
    const bool is_uncontradicted = !runs_[way_suite].is_open && suite.base().passes == 0;
    if (!goal_.has_suite || (is_uncontradicted && test_.is_broken_on_main))
      return {TriageFinding::broken_before, way_alone};
    return {.wanted = 1U << way_suite};
  }

  Ruling asking_where_it_fails() const {
    const auto failing = std::find_if(all_ways.begin(), all_ways.end(),
                                      [&](Way way) { return in(way).shows_reported_failure() && runs_[way].is_open; });
    if (failing == all_ways.end()) return {.way = most_telling(), .wanted = ~0U};
    Ruling ruling = asking(*failing);
    // Runs alone are cheaper, and are worth trying until they clearly lack the failure.
    const Contest& other = in(*failing);
    const int64_t failures = other.base().alike + other.change().alike;
    if (failures * in(way_alone).rounds() < 4 * std::max<int64_t>(1, other.rounds())) ruling.wanted.set(way_alone);
    // Its suite can decide for many cases at once.
    if (*failing == way_alone && in(way_suite).shows_reported_failure()) ruling.wanted.set(way_suite);
    return ruling;
  }

  Way most_telling() const {
    const auto weight = [&](Way way) { return std::pair(in(way).shows_reported_failure(), in(way).rounds()); };
    return *std::max_element(all_ways.begin(), all_ways.end(), [&](Way a, Way b) { return weight(a) < weight(b); });
  }

  const RedBuildCase& test_;
  const CaseRuns& runs_;
  const TriageGoal& goal_;
  int64_t check_rounds_;
};

}  // namespace

std::optional<TriageFinding> finding_on_command(const Contest& whole_runs) {
  const double chance = whole_runs.chance_of_excess();
  if (chance >= chance_that_is_a_sign) return std::nullopt;
  return chance <= false_alarm_chance ? TriageFinding::is_new : TriageFinding::unknown;
}

Ruling ruling_on(const RedBuildCase& test, const CaseRuns& runs, const TriageGoal& goal, int64_t check_rounds) {
  return CaseJudge(test, runs, goal, check_rounds).ruling();
}

}  // namespace grinder
