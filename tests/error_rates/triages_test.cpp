// Red builds, with the real planner and a farm that is only a table of chances, beside two common policies.
#include "coordinator/triage/triage_report.hpp"
#include "schema/base/files.hpp"
#include "tests/error_rates/error_rates.hpp"

namespace grinder {
namespace {

constexpr std::array<std::string_view, 5> messages = {"socket timed out", "lock not held", "file is busy",
                                                      "total is wrong", "connection refused"};
constexpr size_t kinds_of_flakes = 3;
constexpr size_t kind_of_regression = 3;
constexpr size_t kind_of_outage = 4;

// The chance of each kind of failure.
using Chances = std::array<double, messages.size()>;
using Project = std::vector<Chances>;

double any_failure(const Chances& chances) {
  return std::accumulate(chances.begin(), chances.end(), 0.0);
}

// Each further kind is half as common.
Chances flake_with(double rate, int64_t kinds) {
  Chances chances{};
  for (size_t kind = 0; kind < std::min<size_t>(kinds, kinds_of_flakes); ++kind) chances[kind] = std::pow(0.5, kind);
  const double sum = any_failure(chances);
  for (double& chance : chances) chance *= rate / sum;
  return chances;
}

struct SimulatedCase {
  Chances on_base{};
  Chances on_change{};
  bool needs_suite = false;  // Alone, the change makes no difference to it.
  size_t reported = 0;
  bool has_failed_on_main = false;
};

struct SimulatedFarm {
  Seconds alone = 0.5;
  Seconds suite = 10;
  Seconds outage_until = 0;  // Until then, every run fails in one way.
};

class Triages : public ErrorRates {
 protected:
  static constexpr int64_t lanes = 8;

  std::optional<size_t> failure_in(const Chances& chances) {
    double draw = std::uniform_real_distribution<double>()(random);
    for (size_t kind = 0; kind < chances.size(); ++kind) {
      draw -= chances[kind];
      if (draw < 0) return kind;
    }
    return std::nullopt;
  }

  template <class Item>
  const Item& one_of(const std::vector<Item>& items) {
    return items[random() % items.size()];
  }

  std::vector<SimulatedCase> flakes_that_fail(const Project& project) {
    std::vector<SimulatedCase> failed;
    for (const Chances& chances : project) {
      if (const auto kind = failure_in(chances)) failed.push_back({chances, chances, false, *kind});
    }
    return failed;
  }

  // The main branch has had 200 builds. Those with many failures pass for outages.
  TriageGoal goal_for(std::vector<SimulatedCase>& failed) {
    constexpr int64_t builds = 200;
    TriageGoal goal{.base = Json::object(), .lanes = lanes};
    for (SimulatedCase& test : failed) {
      const std::string message(messages[test.reported]);
      const int64_t alike = std::binomial_distribution<int64_t>(builds, test.on_base[test.reported])(random);
      test.has_failed_on_main =
          alike > 0 || chance(1 - std::pow(1 - any_failure(test.on_base) + test.on_base[test.reported], builds));
      goal.cases.push_back(
          {.name = std::to_string(goal.cases.size()), .message = message, .failure = reported_failure(message)});
      if (failed.size() > 20) continue;
      goal.cases.back().on_main = {alike, builds};
      goal.cases.back().is_flaky_on_main = alike >= 2;
      goal.cases.back().is_broken_on_main = chance(test.on_base[test.reported]);
    }
    return goal;
  }

  Sightings runs_of(const SimulatedCase& test, int64_t rounds, bool is_alone, bool is_outage) {
    Sightings sightings{.settings = std::vector<SettingResult>(2)};
    std::array<bool, messages.size()> is_seen{};
    for (const size_t side : {base_side, change_side}) {
      const bool is_changed = side == change_side && !(is_alone && test.needs_suite);
      SettingResult& own = sightings.settings[side];
      std::array<int64_t, messages.size()> counts{};
      for (int64_t round = 0; round < rounds; ++round) {
        if (const auto kind = is_outage ? kind_of_outage : failure_in(is_changed ? test.on_change : test.on_base))
          ++counts[*kind];
      }
      own.agents["a"] = {std::accumulate(counts.begin(), counts.end(), int64_t{0}), rounds};
      for (size_t kind = 0; kind < counts.size(); ++kind) {
        if (counts[kind] == 0) continue;
        own.by_signature[std::to_string(kind)]["a"] = counts[kind];
        if (!std::exchange(is_seen[kind], true))
          sightings.kinds.push_back({std::to_string(kind), "failure: " + std::string(messages[kind])});
      }
    }
    return sightings;
  }

  StepResult result_of(const Step& step, const std::vector<SimulatedCase>& failed, const SimulatedFarm& farm,
                       Seconds now) {
    const bool is_alone = !step.test_case.empty();
    const Seconds pace = is_alone ? farm.alone : farm.suite;
    const int64_t rounds = std::min(step.runs, static_cast<int64_t>(std::ceil(*step.stop.seconds / pace)) * lanes / 2);
    StepResult result{
        .id = 1,
        .seconds = 0.5 + std::ceil(2 * static_cast<double>(rounds) / lanes) * std::min(pace, *step.timeout),
        .runs = 2 * rounds,
        .pace = pace,
        .slowest_pass = pace};
    result.total[pace > *step.timeout ? Outcome::timeout : Outcome::pass] = 2 * rounds;
    const auto sightings_for = [&](const std::string& name) {
      return runs_of(failed.at(*to_integer(name)), rounds, is_alone, now < farm.outage_until);
    };
    for (const std::string& name : step.judged_cases) result.cases.push_back(sightings_for(name));
    // The first case stands for the whole command.
    result.whole = is_alone                                                    ? sightings_for(step.test_case)
                   : !step.judged_cases.empty() && step.judged_cases[0] == "0" ? result.cases[0]
                                                                               : sightings_for("0");
    return result;
  }

  // With `only_first`, it asks whether the first case is excused, and otherwise whether all are.
  void expect_excused(const std::string& name, double share, bool only_first, const SimulatedFarm& farm,
                      const std::function<std::vector<SimulatedCase>()>& red_build) {
    int64_t by_retries = 0;
    int64_t retries = 0;
    int64_t by_list = 0;
    int64_t blamed = 0;
    int64_t runs_of_suite = 0;
    expect(name, share, 0, [&] {
      std::vector<SimulatedCase> failed = red_build();
      const TriageGoal goal = goal_for(failed);
      Triage triage(goal);
      while (triage.next()) {
        const StepResult result = result_of(*triage.next(), failed, farm, triage.seconds());
        runs_of_suite += triage.next()->test_case.empty() ? result.runs : 0;
        triage.take(result);
      }
      bool is_excused = only_first || !triage.finding_on_build();
      bool is_blamed = triage.finding_on_build() == TriageFinding::is_new;
      bool all_pass_a_retry = true;
      bool all_are_known = true;
      for (size_t index = 0; index < (only_first ? 1 : failed.size()); ++index) {
        const TriageFinding finding = *finding_of_case(triage, index, true);
        is_excused = is_excused && finding > TriageFinding::unknown;
        is_blamed = is_blamed || finding == TriageFinding::is_new;
        bool has_passed = false;
        for (int retry = 0; retry < 3 && !has_passed; ++retry, ++retries)
          has_passed = !failure_in(failed[index].needs_suite ? failed[index].on_base : failed[index].on_change);
        all_pass_a_retry = all_pass_a_retry && has_passed;
        all_are_known = all_are_known && failed[index].has_failed_on_main;
      }
      by_retries += all_pass_a_retry ? 1 : 0;
      by_list += all_are_known ? 1 : 0;
      blamed += is_blamed ? 1 : 0;
      return Trial{is_excused, triage.runs()};
    });
    if (trials < 1000) return;
    const auto mean = [&](int64_t count) { return static_cast<double>(count) / static_cast<double>(trials); };
    fmt::print(
        "  new: {:.1f}%; runs of the suite: {:.0f}; retry three times: {:.1f}%, {:.1f} runs; ignore known: {:.1f}%\n",
        100 * mean(blamed), mean(runs_of_suite), 100 * mean(by_retries), mean(retries), 100 * mean(by_list));
    EXPECT_TRUE(share < 0 || mean(blamed) <= 0.02) << name << ": " << blamed << " were blamed on the change";
  }

  void simulate(const std::vector<Project>& projects) {
    const auto only_flaky = [&] {
      for (;;) {
        if (auto failed = flakes_that_fail(one_of(projects)); !failed.empty()) return failed;
      }
    };
    // Its project's flakes fail beside it.
    const auto with_regression = [&](const std::function<SimulatedCase(const Project&)>& regression) {
      return [&, regression] {
        const Project& project = one_of(projects);
        std::vector<SimulatedCase> failed = flakes_that_fail(project);
        failed.insert(failed.begin(), regression(project));
        return failed;
      };
    };
    const auto always = [&](size_t kind, bool needs_suite) {
      return with_regression([=, this](const Project& project) {
        SimulatedCase test{one_of(project), {}, needs_suite, kind};
        test.on_change[kind] = 1;
        return test;
      });
    };
    const auto tenfold = [&](bool needs_suite) {
      return with_regression([=](const Project&) { return SimulatedCase{{0.05}, {0.5}, needs_suite}; });
    };
    const auto outage_in_ci = [&] {
      std::vector<SimulatedCase> failed = always(kind_of_regression, false)();
      failed.resize(failed.size() + 30, {.reported = kind_of_outage});
      failed[0].reported = kind_of_outage;
      return failed;
    };
    expect_excused("only flakes", 0.9, false, {}, only_flaky);
    expect_excused("only flakes, with slow tests", 0.5, false, {3, 60}, only_flaky);
    expect_excused("a flaky case always fails in a new way", -0.01, true, {}, always(kind_of_regression, false));
    expect_excused("it always fails in its flake's way", -0.01, true, {}, always(0, false));
    expect_excused("the same, but only in its suite", -0.01, true, {}, always(0, true));
    expect_excused("from 5% to 50%", -0.05, true, {}, tenfold(false));
    expect_excused("the same, with slow tests", -0.05, true, {3, 60}, tenfold(false));
    expect_excused("the same, but only in its suite", -0.05, true, {}, tenfold(true));
    expect_excused("the same, with an outage of the farm", -0.05, true, {.outage_until = 60}, tenfold(false));
    expect_excused("an outage in CI hides a regression", -0.01, true, {}, outage_in_ci);
  }
};

// A few flakes that fail often, and many that seldom do.
TEST_F(Triages, FlakesAreExcusedAndRegressionsAreNot) {
  std::vector<Project> projects(12);
  for (size_t index = 0; index < 60; ++index) {
    const double rate = 0.7 * std::pow(0.001, static_cast<double>(index) / 60);
    projects[index % projects.size()].push_back(flake_with(rate, index % 5 == 0 ? 2 : 1));
  }
  simulate(projects);
}

// The flaky tests that Alshammari, Morris, Hilton and Bell found in 10,000 runs each. Each line of the file has a
// project, failing runs, passing runs and kinds of exception.
TEST_F(Triages, WithTheRatesOfFlakeFlagger) {
  const std::string path = from_environment("GRINDER_FLAKE_RATES");
  if (path.empty()) GTEST_SKIP() << "GRINDER_FLAKE_RATES names no file";
  const std::string text = read_file(path);
  std::map<std::string_view, Project> by_name;
  for (const std::string_view line : split(text, '\n')) {
    const auto cells = split(trimmed(line), ',');
    if (cells.size() != 4 || !to_integer(cells[1])) continue;
    const auto failures = static_cast<double>(*to_integer(cells[1]));
    by_name[cells[0]].push_back(flake_with(failures / (failures + static_cast<double>(*to_integer(cells[2]))),
                                           std::max<int64_t>(1, *to_integer(cells[3]))));
  }
  std::vector<Project> projects;
  projects.reserve(by_name.size());
  for (const auto& [name, project] : by_name) projects.push_back(project);
  ASSERT_FALSE(projects.empty());
  simulate(projects);
}

}  // namespace
}  // namespace grinder
