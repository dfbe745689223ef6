// Whole hunts, with the real planner and a farm that is only a table of chances.
#include "coordinator/hunting/hunt.hpp"
#include "coordinator/hunting/hunt_sentences.hpp"
#include "coordinator/hunting/stages.hpp"
#include "schema/base/bytes.hpp"
#include "schema/model/label_expression.hpp"
#include "tests/error_rates/error_rates.hpp"

namespace grinder {
namespace {

constexpr size_t places_in_program = 12;

// What one simulated run met with.
struct Circumstances {
  size_t host = 0;
  bool company = false;
  ConditionSet drawn;
  std::bitset<places_in_program> paused;
};

// Gives the title of the run's failure, or "".
using Flake = std::function<std::string_view(const Circumstances&)>;

class SimulatedHunt {
 public:
  SimulatedHunt(std::vector<Machine> hosts, std::mt19937_64& random, Flake flake, Seconds pace = 0.1,
                Seconds budget = 600)
      : goal_{.base = Json::object({{"command", Strings{"sh"}}}),
              .budget = budget,
              .machines = std::move(hosts),
              .width = 2,
              .chaos = {"all"}},
        random_(random),
        flake_(std::move(flake)),
        pace_(pace) {
    goal_.agents = goal_.machines.size();
  }

  HuntFindings run() {
    for (std::vector<StepResult> results;;) {
      HuntPlan plan = plan_hunt(goal_, results);
      if (!plan.next) return std::move(plan.found);
      results.push_back(result_of(*plan.next));
      results.back().id = std::ssize(results);
    }
  }

  int64_t runs_to_ten_failures = 0;

 private:
  static ListedPause pause_at(size_t place) {
    const std::string function = fmt::format("f{}", place);
    return {.call = "write", .function = function, .place = "before:write:" + function + ",10ms", .longest = 0.01};
  }

  void run_once(StepResult& result, const Step& step, size_t setting, size_t host, int64_t seed) {
    const Conditions& conditions = step.settings[setting].conditions;
    Circumstances met{host, conditions.company, draw_conditions(conditions_named(conditions.chaos), seed)};
    if (met.drawn[ChaosCondition::pauses]) met.paused = scramble(seed + 1) & scramble(seed + 2);
    for (const std::string& place : conditions.pause_at)
      met.paused.set(*to_integer(parse_pause_place(place).where.substr(1)));
    const std::string title(flake_(met));
    const std::string& agent = goal_.machines[host].name;
    SettingResult& own = result.whole.settings[setting];
    own.agents[agent] += {title.empty() ? 0 : 1, 1};
    ++result.total[title.empty() ? Outcome::pass : Outcome::fail];
    if (failures_ < 10) ++runs_to_ten_failures;
    if (title.empty()) return;
    ++failures_;
    ++own.by_signature[title][agent];
    auto& kinds = result.whole.kinds;
    if (std::none_of(kinds.begin(), kinds.end(), [&](const FailureKind& kind) { return kind.title == title; }))
      kinds.push_back({title, title});
    FailingRun run{setting, title, seed, {.drawn = met.drawn}};
    for (size_t place = 0; place < places_in_program; ++place) {
      if (met.paused[place]) run.chaos.pauses.push_back(pause_at(place));
    }
    if (result.whole.failing_runs.size() < 40) result.whole.failing_runs.push_back(std::move(run));
  }

  StepResult result_of(const Step& step) {
    StepResult result{
        .pace = pace_, .slowest_pass = pace_, .whole = {.settings = std::vector<SettingResult>(step.settings.size())}};
    const LabelExpression on = step.on.empty() ? LabelExpression() : LabelExpression::parse(step.on);
    std::vector<size_t> hosts;
    for (size_t host = 0; host < goal_.machines.size(); ++host) {
      if (on.matches(goal_.machines[host])) hosts.push_back(host);
    }
    std::shuffle(hosts.begin(), hosts.end(), random_);
    const auto must_stop = [&] {
      return result.total.failures() >= step.stop.failures.value_or(INT64_MAX) ||
             result.total[Outcome::pass] >= step.stop.passes.value_or(INT64_MAX) ||
             result.seconds >= step.stop.seconds.value_or(INFINITY);
    };
    const int64_t rounds = step.runs * (step.each ? std::ssize(hosts) : 1);
    for (int64_t round = 0; round < rounds && !must_stop(); ++round) {
      const int64_t seed = step.run_seed.value_or(static_cast<int64_t>(random_() >> 8));
      for (size_t setting = 0; setting < step.settings.size(); ++setting) {
        run_once(result, step, setting, hosts[round % hosts.size()], seed);
        result.seconds +=
            pace_ / static_cast<double>(hosts.size() * (step.settings[setting].conditions.company ? 2 : 1));
      }
    }
    result.runs = result.total.runs();
    return result;
  }

  HuntGoal goal_;
  std::mt19937_64& random_;
  Flake flake_;
  Seconds pace_;
  int64_t failures_ = 0;
};

class Hunts : public ErrorRates {
 protected:
  // The one set of hunts is judged in two ways.
  void expect_hunts(const std::string& name, size_t hosts, const std::function<double(const Circumstances&)>& rate,
                    double least_right, const std::function<bool(const HuntFindings&)>& is_right,
                    const std::function<bool(const HuntFindings&)>& names_innocent) {
    std::deque<bool> innocent;
    expect(name + "; right", least_right, 0, [&] {
      const HuntFindings found = SimulatedHunt(fleet(hosts), random, [&](const Circumstances& met) {
                                   return chance(rate(met)) ? "bug" : "";
                                 }).run();
      innocent.push_back(names_innocent(found));
      return Trial{is_right(found), found.runs};
    });
    expect(name + "; something innocent named", -0.05, 0, [&] {
      const bool hit = innocent.front();
      innocent.pop_front();
      return Trial{hit};
    });
  }

  static bool names_anything(const HuntFindings& found) { return found.needs.any() || !found.where.empty(); }

  static bool names_more_than(const HuntFindings& found, const std::string& condition) {
    return !found.where.empty() || found.needs.company ||
           (!found.needs.chaos.empty() && found.needs.chaos != Strings{condition});
  }
};

TEST_F(Hunts, AFlakeThatNothingAffectsIsOnlyReproduced) {
  const auto is_reproduced = [](const HuntFindings& found) { return found.finding == HuntFinding::reproduced; };
  expect_hunts("hunt: 10%, on one host", 1, [](auto&) { return 0.1; }, 0.95, is_reproduced, names_anything);
  expect_hunts("hunt: 10%, on 8 hosts", 8, [](auto&) { return 0.1; }, 0.95, is_reproduced, names_anything);
  expect_hunts("hunt: 1%, on one host", 1, [](auto&) { return 0.01; }, 0.95, is_reproduced, names_anything);
}

TEST_F(Hunts, TheConditionIsNamed) {
  const auto names_heap = [](const HuntFindings& found) { return found.needs.chaos == Strings{"heap"}; };
  const auto names_another = [](const HuntFindings& found) { return names_more_than(found, "heap"); };
  expect_hunts(
      "hunt: 30% with heap, else never", 1, [](auto& met) { return met.drawn[ChaosCondition::heap] ? 0.3 : 0; }, 0.95,
      names_heap, names_another);
  expect_hunts(
      "hunt: 60% with heap, else 3%", 1, [](auto& met) { return met.drawn[ChaosCondition::heap] ? 0.6 : 0.03; }, 0.9,
      names_heap, names_another);
}

TEST_F(Hunts, ThePlaceIsNamed) {
  const auto is_guilty = [](const ListedPause& pause) { return pause.function == "f7"; };
  expect_hunts(
      "hunt: 90% with a pause at one place of 12, else 0.1%", 1, [](auto& met) { return met.paused[7] ? 0.9 : 0.001; },
      0.9,
      [&](const HuntFindings& found) { return found.needs.places.size() == 1 && is_guilty(found.needs.places[0]); },
      [&](const HuntFindings& found) {
        return names_more_than(found, "pauses") ||
               !std::all_of(found.needs.places.begin(), found.needs.places.end(), is_guilty);
      });
}

TEST_F(Hunts, CompanyIsNamed) {
  expect_hunts(
      "hunt: 20% in company, else never", 1, [](auto& met) { return met.company ? 0.2 : 0; }, 0.9,
      [](const HuntFindings& found) { return found.needs.company; },
      [](const HuntFindings& found) { return !found.where.empty() || !found.needs.chaos.empty(); });
}

TEST_F(Hunts, TheLabelIsNamed) {
  const auto names_label = [](const HuntFindings& found) {
    return std::count(found.where.begin(), found.where.end(), "os=1") > 0;
  };
  expect_hunts(
      "hunt: 30% on two hosts with one label, of 8", 8, [](auto& met) { return met.host % 4 == 1 ? 0.3 : 0; }, 0.9,
      names_label,
      [&](const HuntFindings& found) { return found.needs.any() || (!found.where.empty() && !names_label(found)); });
}

TEST_F(Hunts, APlainFailureIsHuntedBeforeAProvokedOne) {
  expect("hunt: 1% in one way, and 50% in another under chaos; the plain one hunted", 0.9, 0, [&] {
    const HuntFindings found =
        SimulatedHunt(fleet(1), random, [&](const Circumstances& met) {
          return chance(0.01) ? "plain" : met.drawn[ChaosCondition::heap] && chance(0.5) ? "provoked" : "";
        }).run();
    return Trial{found.quarry && found.quarry->kind.title == "plain", found.runs};
  });
}

TEST_F(Hunts, ASlowTestKeepsToItsBudget) {
  constexpr Seconds budget = 24 * 3600;
  expect("hunt: 10 minutes a run, 4 hosts, a day; 50% with heap; named within the budget", 0.8, 0, [&] {
    const HuntFindings found =
        SimulatedHunt(
            fleet(4), random,
            [&](const Circumstances& met) { return met.drawn[ChaosCondition::heap] && chance(0.5) ? "bug" : ""; }, 600,
            budget)
            .run();
    EXPECT_LE(found.seconds, budget);
    return Trial{found.needs.chaos == Strings{"heap"}, found.runs};
  });
}

TEST_F(Hunts, WithTooLittleTimeTheConditionIsALead) {
  expect("hunt: 3 s a run, 5 minutes; 20% with freeze; named or among the leads", 0.95, 0, [&] {
    const auto flake = [&](const Circumstances& met) {
      return met.drawn[ChaosCondition::freeze] && chance(0.2) ? "bug" : "";
    };
    HuntFindings found;
    while (!found.quarry) found = SimulatedHunt(fleet(1), random, flake, 3, 300).run();
    const bool is_lead = !found.leads.empty() && found.leads.back().text.find("freeze") != std::string::npos;
    return Trial{is_lead != (found.needs.chaos == Strings{"freeze"}), found.runs};
  });
}

TEST_F(Hunts, TooFewFailuresDoNotClearTheOtherCases) {
  StepResult unlucky{
      .whole = {.settings = {{{{"a", {2, 9}}}, {{"bug", {{"a", 2}}}}}, {{{"a", {0, 9}}}}}, .kinds = {{"bug"}}}};
  unlucky.total[Outcome::pass] = 16;
  const std::vector<StepResult> results(3, unlucky);
  const HuntGoal goal{.budget = 600};
  Trail trail(goal, results);
  Claims claims;
  try_alone(trail, claims);
  ASSERT_EQ(trail.history().size(), 3U);
  EXPECT_GT(trail.history()[2].first.runs, trail.history()[0].first.runs);
  trail.found.finding = HuntFinding::reproduced;
  EXPECT_TRUE(headline_of(trail.found, false).ends_with("but not explained."));
}

// An even spread takes 200 / rate runs.
TEST_F(Hunts, FailuresOfOneHostInTwentyAreCollectedThere) {
  for (const double rate : {0.05, 0.3}) {
    const double third_of_even = 200 / rate / 3;
    expect(fmt::format("hunt: ten failures of one host in 20 that fails {:.0f}%", 100 * rate), 0.99,
           third_of_even / 1.15, [&] {
             SimulatedHunt hunt(fleet(20), random,
                                [&](const Circumstances& met) { return met.host == 13 && chance(rate) ? "bug" : ""; });
             return Trial{hunt.run().quarry.has_value(), hunt.runs_to_ten_failures};
           });
  }
}

}  // namespace
}  // namespace grinder
