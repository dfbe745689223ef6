#include "coordinator/triage/triage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "coordinator/wording/numbers.hpp"

namespace grinder {
namespace {

constexpr int64_t first_rounds = 12;
constexpr int64_t most_rounds = 3000;
constexpr size_t most_steps = 1000;
// With more failed cases than this, one run of the suite is likely to be cheaper than a run of each.
constexpr size_t most_tried_alone_first = 8;
constexpr double share_of_check = 0.15;
constexpr Seconds start_of_step = 1;

// A suite may fail on both sides for other reasons, so its whole runs say nothing.
std::string answer_of(const Step& step, const StepResult& result) {
  const auto failed = [&](size_t side) {
    if (step.judged_cases.empty()) return k_of_n(sum_of(result.whole.settings.at(side).agents));
    Trials trials;
    for (const Sightings& test : result.cases) trials += sum_of(test.settings.at(side).agents);
    return k_of_n(trials);
  };
  if (result.total.runs() == 0) return answer_without_verdict(result);
  return fmt::format("{} failed with the change, and {} without it.", failed(change_side), failed(base_side));
}

}  // namespace

Triage::Triage(const TriageGoal& goal) : goal_(goal), cases_(goal.cases.size()), series_(1) {
  for (size_t test = 0; test < cases_.size(); ++test) {
    const RedBuildCase& red = goal.cases[test];
    WayRuns& alone = cases_[test].runs[way_alone];
    if (red.is_like_option) alone.problem = "its name would be taken for an option";
    alone.is_open = !red.is_build_error && !red.is_like_option;
    cases_[test].runs[way_suite].is_open = !red.is_build_error && goal.has_suite;
    series_.push_back({way_alone, test});
  }
  plan();
}

int64_t Triage::rounds_in(Seconds time, const Series& series) const {
  return static_cast<int64_t>(time * static_cast<double>(goal_.lanes) / (2 * std::max(series.pace, 1e-3)));
}

std::optional<TriageFinding> Triage::finding_on_build() const {
  const auto is_new = [](const TriagedCase& test) { return test.ruling.finding == TriageFinding::is_new; };
  return std::any_of(cases_.begin(), cases_.end(), is_new) ? std::nullopt : finding_on_command(whole_runs_);
}

bool Triage::can_go_on(const Series& series) const {
  return series.rounds < most_rounds && time_left() > 2 * series.slowest;
}

bool Triage::is_wanted_by(size_t test, Way way) const {
  const auto& [runs, ruling] = cases_[test];
  return !ruling.finding && ruling.wanted[way] && runs[way].is_open;
}

std::vector<size_t> Triage::served_by(const Series& series) const {
  if (series.way != way_suite) return {series.test};
  std::vector<size_t> tests;
  for (size_t test = 0; test < cases_.size(); ++test) {
    if (!cases_[test].ruling.finding && cases_[test].runs[way_suite].is_open) tests.push_back(test);
  }
  return tests;
}

// The next step goes to the series that has cost least for each case that waits for it.
void Triage::plan() {
  const Series& suite = series_[0];
  const int64_t affordable = suite.rounds == 0 ? 1 : rounds_in(share_of_check * goal_.budget, suite);
  const int64_t check_rounds = can_go_on(suite) ? std::clamp<int64_t>(affordable, 1, first_rounds) : 0;
  size_t undecided = 0;
  size_t wanting_suite = 0;
  for (size_t test = 0; test < cases_.size(); ++test) {
    Ruling& ruling = cases_[test].ruling;
    if (!ruling.finding) ruling = ruling_on(goal_.cases[test], cases_[test].runs, goal_, check_rounds);
    undecided += ruling.finding ? 0 : 1;
    wanting_suite += is_wanted_by(test, way_suite) ? 1 : 0;
  }
  if (is_suite_open_ && wanting_suite == 0 && finding_on_build() == TriageFinding::unknown) {
    ++undecided;
    ++wanting_suite;
  }
  next_.reset();
  double least = INFINITY;
  for (size_t index = 0; index < series_.size() && steps_.size() < most_steps; ++index) {
    const Series& series = series_[index];
    const size_t wanting = series.way == way_suite ? wanting_suite : is_wanted_by(series.test, series.way) ? 1 : 0;
    if (wanting == 0 || !can_go_on(series)) continue;
    const bool is_suite_cheaper = suite.pace > 0 && suite.pace < static_cast<double>(wanting_suite) * pace_alone_;
    if (series.way == way_alone && is_suite_cheaper && is_wanted_by(series.test, way_suite) && can_go_on(suite))
      continue;
    const bool goes_first = series.way == way_alone && series.spent == 0 && cases_.size() <= most_tried_alone_first;
    const double cost = goes_first ? 0 : (series.spent + start_of_step) / static_cast<double>(wanting);
    if (cost >= least) continue;
    least = cost;
    next_series_ = index;
  }
  if (least < INFINITY) next_ = step_of(series_[next_series_], next_series_ == 0 ? wanting_suite : 1, undecided);
}

Step Triage::step_of(const Series& series, size_t wanting, size_t undecided) {
  const Conditions conditions{.company = true, .alone = series.way == way_alone, .preceded_by = series.preceded_by};
  Step step{.settings = {{"base", conditions}, {"change", conditions}}, .goes_by_wording = true};
  Seconds time = time_left() * std::max(0.5 * static_cast<double>(wanting) / static_cast<double>(undecided), 0.02);
  Seconds limit = time_left();
  if (series.way == way_suite) {
    for (const size_t test : served_by(series)) step.judged_cases.push_back(goal_.cases[test].name);
    step.question =
        step.judged_cases.size() == 1
            ? fmt::format("Does {} fail in its suite without the change too?", shortened(step.judged_cases[0], 120))
            : fmt::format("Do {} cases fail in their suite without the change too?", step.judged_cases.size());
    if (step.judged_cases.empty()) step.question = "Does the whole command fail without the change too?";
    step.reads_orders = series.rounds == 0;
    const auto only_checks = [&](size_t test) { return cases_[test].ruling.only_needs_check; };
    const std::vector<size_t> tests = served_by(series);
    if (!tests.empty() && std::all_of(tests.begin(), tests.end(), only_checks)) {
      time = std::min(time, share_of_check * goal_.budget);
      if (series.rounds == 0) limit = std::min(limit, goal_.budget / 4);
    }
  } else {
    step.test_case = goal_.cases[series.test].name;
    step.question = fmt::format("Does {} fail {} without the change too?", shortened(step.test_case, 120),
                                series.way == way_alone ? "alone" : "in the build's order");
  }
  // Nothing says yet how long the suite takes, so its first step is as many runs as can go side by side.
  step.runs = series.rounds > 0         ? std::max(series.rounds, first_rounds)
              : series.way == way_alone ? first_rounds
                                        : std::clamp<int64_t>(goal_.lanes / 2, 1, first_rounds);
  if (series.rounds > 0) step.runs = std::clamp<int64_t>(rounds_in(time, series), 1, step.runs);
  step.stop.seconds =
      series.rounds == 0 && series.way != way_alone ? time_left() : std::max(2 * time, 2 * series.slowest);

  const Seconds own_limit = !goal_.base["timeout"].is_null() ? goal_.base["timeout"].number()
                            : series.rounds > 0              ? std::max(30 * series.slowest, 30.0)
                                                             : goal_.budget + 1;
  limit_is_the_budget_ = limit < own_limit;
  step.timeout = std::min(own_limit, std::max(limit, 1.0));
  return step;
}

void Triage::close_way(Way way, const std::string& problem) {
  for (TriagedCase& test : cases_) {
    WayRuns& runs = test.runs[way];
    if (!runs.is_open || (way != way_suite && runs.contest.rounds() > 0)) continue;
    runs.is_open = false;
    runs.problem = problem;
  }
}

void Triage::count(const StepResult& result, size_t test, const Sightings& sightings) {
  const Way way = series_[next_series_].way;
  WayRuns& runs = cases_[test].runs[way];
  const Contest& contest = runs.contest;
  const int64_t alike_before = contest.base().alike + contest.change().alike;
  runs.contest.add(sightings, goal_.cases[test].failure);
  if (alike_before == 0 || contest.base().alike + contest.change().alike > alike_before) runs.shown_in = result.id;

  const SettingResult& whole_base = result.whole.settings[base_side];
  const Trials on_base = sum_of(whole_base.agents);
  const bool base_ran_without_it = way == way_suite ? on_base.failures < on_base.runs : whole_base.without_test > 0;
  runs.base_lacks_case =
      way != way_order && contest.base().runs() == 0 && contest.change().runs() > 0 && base_ran_without_it;
  const auto has_given_up = [&](size_t side, const SideCounts& counts) {
    const SettingResult& whole = result.whole.settings[side];
    return counts.runs() == 0 && whole.uncounted + sum_of(whole.agents).runs > 0;
  };
  if (!has_given_up(base_side, contest.base()) && !has_given_up(change_side, contest.change())) return;
  runs.is_open = false;
  runs.problem = result.problem.empty() ? "the command did not run it" : result.problem;
}

// A case gets a series of its own if the build ran other cases before it than the command does, or in another order.
void Triage::compare_orders(const std::vector<Strings>& orders) {
  const std::set<std::string> on_base(orders[base_side].begin(), orders[base_side].end());
  Strings usual;
  std::copy_if(orders[change_side].begin(), orders[change_side].end(), std::back_inserter(usual),
               [&](const std::string& name) { return on_base.contains(name); });
  const std::set<std::string> in_both(usual.begin(), usual.end());
  for (size_t test = 0; test < cases_.size(); ++test) {
    const RedBuildCase& red = goal_.cases[test];
    Strings earlier = red.earlier;
    std::erase_if(earlier, [&](const std::string& name) { return !in_both.contains(name); });
    const Strings before(usual.begin(), std::find(usual.begin(), usual.end(), red.name));
    const bool is_usual =
        std::mismatch(earlier.rbegin(), earlier.rend(), before.rbegin(), before.rend()).first == earlier.rend();
    if (is_usual || !in_both.contains(red.name) || !cases_[test].runs[way_alone].problem.empty()) continue;
    cases_[test].runs[way_order].is_open = true;
    series_.push_back({way_order, test, std::move(earlier)});
  }
}

void Triage::take(const StepResult& result) {
  Series& series = series_[next_series_];
  steps_.push_back({result.id, next_->question, answer_of(*next_, result)});
  seconds_ += result.seconds;
  runs_ += result.runs;
  series.spent += result.seconds + start_of_step;
  const std::vector<size_t> tests = served_by(series);
  const bool is_cut = limit_is_the_budget_ && result.total[Outcome::timeout] > 0;
  if (series.way == way_suite && (is_cut || result.total.runs() == 0)) is_suite_open_ = false;
  if (is_cut) {
    for (const size_t test : tests) {
      cases_[test].runs[series.way].is_open = false;
      cases_[test].runs[series.way].problem = "a run took longer than the budget allowed";
    }
    return plan();
  }
  if (result.id == 0) {
    close_way(series.way, result.problem);
    cases_[series.test].runs[series.way].is_open = false;
    return plan();
  }
  if (series.way == way_suite) whole_runs_.add(result.whole, {});
  series.rounds += result.total.runs() / 2;
  if (result.total.runs() > 0) series.pace = result.pace;
  if (series.way == way_alone) pace_alone_ = series.pace;
  series.slowest = std::max(series.slowest, result.slowest_pass);
  for (size_t index = 0; index < tests.size(); ++index)
    count(result, tests[index], series.way == way_suite ? result.cases.at(index) : result.whole);
  // A failed set-up, or a command that cannot select a case, would be the same for every other case.
  if (series.way == way_alone && result.total[Outcome::error] > 0 && !cases_[series.test].runs[way_alone].is_open)
    close_way(way_alone, result.problem);
  if (!result.orders.empty() && series_.size() == cases_.size() + 1) compare_orders(result.orders);
  plan();
}

}  // namespace grinder
