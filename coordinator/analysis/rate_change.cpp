#include "coordinator/analysis/rate_change.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "coordinator/statistics/bursts.hpp"
#include "coordinator/statistics/exact_tests.hpp"

namespace grinder {
namespace {

constexpr double false_change_chance = 0.05;
// A place stays possible unless it is twenty times less likely than the best.
constexpr double log_of_twenty = 3;

// For each grind: how much likelier the runs are if every agent's rate changed just before it than if none did.
std::vector<double> log_gains_of_splits(GrindTrials grinds) {
  const TrialsByAgent totals = sum_by_agent(grinds);
  TrialsByAgent before;
  std::vector<double> gains;
  double gain = 0;
  for (const TrialsByAgent& grind : grinds) {
    gains.push_back(gain);
    for (const auto& [agent, trials] : grind) {
      const Trials& total = totals.at(agent);
      const auto fit = [&](const Trials& part) {
        return best_log_likelihood(part) +
               best_log_likelihood({total.failures - part.failures, total.runs - part.runs});
      };
      Trials& so_far = before[agent];
      gain -= fit(so_far);
      gain += fit(so_far += trials);
    }
  }
  return gains;
}

// How many more failures the later of two samples has than its share of them all, and the variance that chance gives
// that.
struct Surprise {
  double excess = 0;
  double variance = 0;

  void operator+=(const Surprise& other) {
    excess += other.excess;
    variance += other.variance;
  }
  Unevenness unevenness() const { return variance > 0 ? Unevenness{excess * excess / variance, 1} : Unevenness(); }
};

Surprise surprise_of(const HostComparison& samples) {
  if (!samples.is_informative()) return {};
  const auto& [earlier, later] = samples;
  const auto runs = static_cast<double>(earlier.runs + later.runs);
  const double rate = static_cast<double>(earlier.failures + later.failures) / runs;
  return {static_cast<double>(later.failures) - rate * static_cast<double>(later.runs),
          rate * (1 - rate) * static_cast<double>(earlier.runs) * static_cast<double>(later.runs) / (runs - 1)};
}

// How much a grind differs from the one before it on the same agents.
struct GrindStep {
  Unevenness of_agents;  // Each by itself.
  Unevenness together;   // A bad night may strike them all.
};

void add_steps(std::vector<GrindStep>& steps, GrindTrials grinds) {
  TrialsByAgent previous;
  for (const TrialsByAgent& grind : grinds) {
    GrindStep& step = steps.emplace_back();
    Surprise together;
    for (const auto& [agent, trials] : grind) {
      const Surprise own = surprise_of({std::exchange(previous[agent], trials), trials});
      step.of_agents += own.unevenness();
      together += own;
    }
    step.together = together.unevenness();
  }
}

GrindStep sum_of_steps(std::span<const GrindStep> steps) {
  GrindStep sum;
  for (const GrindStep& step : steps) {
    sum.of_agents += step.of_agents;
    sum.together += step.together;
  }
  return sum;
}

// On both sides of a split. Bad nights give steps of like size, in pairs. One that stands alone is a second lasting
// change, such as the break before a fix, and is left out.
double overdispersion_around(GrindTrials grinds, size_t split) {
  std::vector<GrindStep> steps;
  add_steps(steps, grinds.first(split));
  add_steps(steps, grinds.subspan(split));
  std::partial_sort(steps.begin(), steps.begin() + 2, steps.end(), [](const GrindStep& a, const GrindStep& b) {
    return a.together.chi_square > b.together.chi_square;
  });
  const bool stands_alone = steps[0].together.chi_square > 3 * steps[1].together.chi_square;
  const GrindStep sum = sum_of_steps(std::span(steps).subspan(stands_alone ? 1 : 0));
  return std::max(sum.of_agents.overdispersion(), sum.together.overdispersion());
}

// Grinds that say nothing either way make places tie. The last of those is where the new rate was first seen.
size_t best_split(const std::vector<double>& gains) {
  constexpr double rounding = 1e-6;
  const double best = *std::max_element(gains.begin() + 1, gains.end());
  size_t place = gains.size() - 1;
  while (gains[place] < best - rounding) --place;
  return place;
}

// The one place that fits best is tested, against a limit that is divided among all the places.
std::optional<RateChange> clearest_change(GrindTrials grinds) {
  if (grinds.size() < 2) return std::nullopt;
  const std::vector<double> gains = log_gains_of_splits(grinds);
  const size_t at = best_split(gains);
  const double dilution = overdispersion_around(grinds, at);

  RateChange change{.at = at, .earliest = at, .latest = at};
  std::vector<HostComparison> hosts;
  Surprise surprise;
  const TrialsByAgent after = sum_by_agent(grinds.subspan(at));
  for (const auto& [agent, before] : sum_by_agent(grinds.first(at))) {
    if (!after.contains(agent)) continue;
    surprise += surprise_of(hosts.emplace_back(HostComparison{before, after.at(agent)}));
    change.before += before;
    change.after += after.at(agent);
  }
  const std::optional<Tails> tails = test_within_hosts(hosts);
  if (!tails) return std::nullopt;
  // The exact test takes the runs as independent. Where they are not, a normal one with a wider variance must agree.
  const double widened = dilution > 1 ? std::erfc(std::sqrt(surprise.unevenness().chi_square / dilution / 2)) : 0;
  if (std::max(tails->p(), widened) * static_cast<double>(grinds.size() - 1) > false_change_chance) return std::nullopt;
  change.is_rise = tails->higher < tails->lower;
  const auto is_possible = [&](size_t place) { return gains[at] - gains[place] < log_of_twenty * dilution; };
  for (size_t place = 1; place < grinds.size(); ++place) {
    if (!is_possible(place)) continue;
    change.earliest = std::min(change.earliest, place);
    change.latest = std::max(change.latest, place);
  }
  return change;
}

// Looks from `start` on, and again after each change that it finds.
std::optional<RateChange> last_change(GrindTrials grinds, size_t start) {
  std::optional<RateChange> last;
  while (std::optional<RateChange> next = clearest_change(grinds.subspan(start))) {
    for (size_t* place : {&next->start, &next->at, &next->earliest, &next->latest}) *place += start;
    start = next->at;
    last = next;
  }
  return last;
}

}  // namespace

std::optional<RateChange> latest_rate_change(GrindTrials grinds) {
  const std::optional<RateChange> change = last_change(grinds, 0);
  // A fix is best seen against the time when the test was broken, without the good times before that.
  const auto earlier = change ? last_change(grinds.first(change->at), change->start) : std::nullopt;
  const auto sharper = earlier ? last_change(grinds, earlier->at) : std::nullopt;
  return sharper ? sharper : change;
}

double overdispersion_between(GrindTrials grinds) {
  std::vector<GrindStep> steps;
  add_steps(steps, grinds);
  return sum_of_steps(steps).of_agents.overdispersion();
}

TrialsByAgent sum_by_agent(GrindTrials grinds) {
  TrialsByAgent sums;
  for (const TrialsByAgent& grind : grinds) {
    for (const auto& [agent, trials] : grind) sums[agent] += trials;
  }
  return sums;
}

}  // namespace grinder
