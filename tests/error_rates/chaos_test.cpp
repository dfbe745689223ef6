#include "tests/error_rates/error_rates.hpp"

namespace grinder {
namespace {

using Fails = std::function<bool(ConditionSet drawn, int64_t run)>;

// Every condition that was named at any look. It looks after each failure.
std::set<std::string> conditions_ever_named(const Strings& offered, int64_t runs, int64_t seed, const Fails& fails) {
  GrindFacts grind;
  grind.spec = parse_spec(Json::object({{"command", Strings{"test"}}, {"chaos", offered}, {"seed", seed}}));
  grind.cells.push_back({0, 1});
  std::set<std::string> named;
  for (int64_t run = 1; run <= runs; ++run) {
    const ConditionSet drawn = draw_conditions(conditions_named(offered), grind.spec.seed_for(run));
    const Outcome outcome = fails(drawn, run) ? Outcome::fail : Outcome::pass;
    ++grind.cells[0].counts[outcome];
    grind.draws.push_back({0, drawn, {}, outcome, 1});
    if (outcome != Outcome::fail) continue;
    const std::optional<ChaosConclusion> conclusion = conclude_chaos(grind);
    for (const ChaosConclusion::Named& one : conclusion->named) named.insert(one.condition);
  }
  return named;
}

TEST_F(ErrorRates, ConditionsOfChaos) {
  // `guilty` may be named. A hit is naming another or, if `wants_guilty`, naming just that one.
  const auto row = [&](const std::string& name, const Strings& offered, const std::string& guilty, bool wants_guilty,
                       const Fails& fails) {
    expect(name, wants_guilty ? 0.9 : -0.05, 0, [&] {
      constexpr int64_t runs = 300;
      std::set<std::string> named = conditions_ever_named(offered, runs, static_cast<int64_t>(random() >> 20), fails);
      const bool has_guilty = named.erase(guilty) > 0;
      return Trial{wants_guilty ? has_guilty && named.empty() : !named.empty(), runs};
    });
  };
  const Fails needs_pauses = [&](ConditionSet drawn, int64_t) { return drawn[ChaosCondition::pauses] && chance(0.12); };
  row("a condition named when none matters", {"all"}, "", false, [&](ConditionSet, int64_t) { return chance(0.1); });
  row("a condition named when failures come in one burst", {"all"}, "", false,
      [&](ConditionSet, int64_t run) { return run > 100 && run <= 130; });
  row("an innocent condition named beside a guilty one", {"all"}, "pauses", false, needs_pauses);
  row("one of two conditions named because the other hides the failure", {"heap", "noise"}, "", false,
      [&](ConditionSet drawn, int64_t) { return !drawn[ChaosCondition::noise] && chance(0.3); });
  row("the guilty condition named, and no other", {"all"}, "pauses", true, needs_pauses);
}

}  // namespace
}  // namespace grinder
