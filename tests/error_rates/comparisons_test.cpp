#include "tests/error_rates/error_rates.hpp"

namespace grinder {
namespace {

bool shows_difference(PairVerdict finding) {
  return finding == PairVerdict::lower || finding == PairVerdict::higher;
}

bool shows_lower(PairVerdict finding) {
  return finding == PairVerdict::lower;
}

class ComparisonRates : public ErrorRates {
 protected:
  Trial until_decided(double baseline, double variant, int pairs, bool (*is_hit)(PairVerdict), Seconds failure_time,
                      int slots) {
    Json fields = Json::parse(R"({"stop": {"decided": true}, "variants": [{"name": "b"}]})");
    Bench bench(fleet(1), slots, fields.set("runs", pairs).set("seed", random() % 100'000));
    const GrindFacts& grind = bench.run([&](size_t, const AssignedRun& run) {
      const bool fails = chance(run.variant == 0 ? baseline : variant);
      return Draw{fails, fails ? failure_time : 1};
    });
    return {is_hit(compare_within(grind, 1).finding), grind.total().runs()};
  }
};

TEST_F(ComparisonRates, Comparisons) {
  expect("until decided: false difference, failures ten times slower, 16 slots", -0.05, 0,
         [&] { return until_decided(0.3, 0.3, 1000, shows_difference, 10, 16); });
  expect("until decided: 80% against 40%", 0.99, 56, [&] { return until_decided(0.8, 0.4, 1000, shows_lower, 1, 1); });
  expect("until decided: 30% against 10%", 0.97, 140, [&] { return until_decided(0.3, 0.1, 1000, shows_lower, 1, 1); });
  expect("fixed runs: false difference, hosts at 50% and 2%", -0.05, 0, [&] {
    Bench bench(fleet(2), 1, Json::parse(R"({"runs": 40, "variants": [{"name": "b"}]})"));
    const GrindFacts& grind = bench.run(
        [&](size_t host, const AssignedRun&) { return Draw{chance(host == 0 ? 0.5 : 0.02), host == 0 ? 1.0 : 3.0}; });
    return Trial{shows_difference(compare_within(grind, 1).finding), grind.total().runs()};
  });
}

}  // namespace
}  // namespace grinder
