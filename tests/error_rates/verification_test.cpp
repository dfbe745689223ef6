#include <gtest/gtest-spi.h>

#include "tests/error_rates/error_rates.hpp"

namespace grinder {
namespace {

struct Experiment {
  Climate climate;
  bool has_control = false;
  bool is_fixed = false;
  int slots = 1;
  Seconds failure_time = 1;
  double share_of_needed_runs = 1;  // Below 1 it plants a fault.
};

class VerificationRates : public ErrorRates {
 protected:
  // A hit is "fixed". The weather goes on from the baseline, which had one slot, into the verification.
  Trial verify(const Experiment& experiment) {
    const int64_t start = experiment.climate.baseline_runs;
    Weather weather(experiment.climate, random);
    const GrindFacts baseline =
        plain_grind(fleet(1), start, [&](size_t, Seconds time) { return weather.fails_at(time); });
    // Nobody can verify a grind that never failed.
    if (baseline.total().failures() == 0) return verify(experiment);
    Bench bench(fleet(1), experiment.slots, verification_of(baseline, experiment));
    const GrindFacts& grind = bench.run([&](size_t, const AssignedRun& run) {
      const bool fails =
          weather.fails_at(static_cast<Seconds>(start) + bench.time()) && (!experiment.is_fixed || run.variant != 0);
      return Draw{fails, fails ? experiment.failure_time : 1};
    });
    return {conclude_search(grind)->finding == SearchFinding::fixed, grind.total().runs() + grind.control.runs()};
  }

 private:
  Json verification_of(const GrindFacts& baseline, const Experiment& experiment) {
    VerificationPlan plan = plan_verification({.baseline = trials_by_agent(baseline, 0),
                                               .failures_per_episode = failures_per_episode({{&baseline, 0}}),
                                               .may_have_spells = may_have_spells({{&baseline, 0}}),
                                               .speed_up = static_cast<double>(experiment.slots),
                                               .has_control = experiment.has_control});
    plan.search.set("baseline", 1)
        .set("signatures", Strings{Bench::signature_at(7)})
        .set("titles", Strings{Bench::title_at(7)});
    if (experiment.share_of_needed_runs < 1) {
      plan.runs = std::llround(experiment.share_of_needed_runs * static_cast<double>(plan.runs));
      plan.search.set("needed_runs", plan.runs).set("shares", Json::object({{"h00", plan.runs}}));
    }
    Json fields = Json::parse(R"({"spread": "each", "stop": {"failures": 1}})");
    if (experiment.has_control) fields.set("control", Json::object({{"command", Strings{"old"}}}));
    return fields.set("runs", plan.runs).set("search", plan.search).set("seed", random() % 100'000);
  }
};

TEST_F(VerificationRates, IndependentRuns) {
  for (const bool has_control : {false, true}) {
    const std::string kind = has_control ? "with a control" : "without a control";
    for (const Seconds failure_time : {1.0, 10.0}) {
      expect(fmt::format("false fixed {} at 10%, failures take {}x, 16 slots", kind, failure_time), -0.015, 0,
             [&] { return verify({steady(100, 0.1), has_control, false, 16, failure_time}); });
    }
    expect("a true fix at 10% is found " + kind, 0.95, has_control ? 148 : 54,
           [&] { return verify({steady(200, 0.1), has_control, true}); });
  }
}

TEST_F(VerificationRates, WithAControl) {
  std::vector<Climate> climates = spells;
  climates.push_back(drift);
  for (const Climate& climate : climates) {
    for (const int slots : {1, 8}) {
      expect(fmt::format("false fixed with a control, {}, {} slots", climate.name, slots), -0.015, 0,
             [&] { return verify({climate, true, false, slots}); });
    }
    expect("a true fix is found with a control, " + climate.name, 0.85, 0,
           [&] { return verify({climate, true, true}); });
  }
}

TEST_F(VerificationRates, WithoutAControl) {
  for (const Climate& climate : spells) {
    for (const int slots : {1, 4}) {
      expect(fmt::format("false fixed without a control, {}, {} slots", climate.name, slots), -0.03, 0,
             [&] { return verify({climate, false, false, slots}); });
    }
  }
}

TEST_F(VerificationRates, AMethodThatIsWrongOneTimeInTenFailsItsCheck) {
  if (trials < 1000) GTEST_SKIP() << "it takes 1,000 trials";
  const auto lax = [&] { return verify({.climate = steady(100, 0.1), .share_of_needed_runs = 0.4}); };
  EXPECT_NONFATAL_FAILURE(expect("planted: a lax verify", -0.05, 0, lax), "planted");
}

}  // namespace
}  // namespace grinder
