#include "coordinator/statistics/exact_tests.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "coordinator/statistics/change_point.hpp"

namespace grinder {
namespace {

// Chances of the counts from `first` on. Tails too thin to matter are cut off, which keeps large grinds quick.
struct Distribution {
  int64_t first = 0;
  std::vector<double> chances = {1};
};

constexpr double negligible = 1e-30;

Distribution hypergeometric(const HostComparison& host) {
  const int64_t failures = host.baseline.failures + host.variant.failures;
  const int64_t runs = host.baseline.runs + host.variant.runs;
  const auto chance = [&](int64_t k) {
    if (k < std::max<int64_t>(0, failures - host.baseline.runs) || k > std::min(failures, host.variant.runs))
      return 0.0;
    return std::exp(log_choose(host.variant.runs, k) + log_choose(host.baseline.runs, failures - k) -
                    log_choose(runs, failures));
  };
  Distribution distribution{(host.variant.runs + 1) * (failures + 1) / (runs + 2), {}};
  while (chance(distribution.first - 1) > negligible) --distribution.first;
  for (int64_t k = distribution.first; chance(k) > negligible; ++k) distribution.chances.push_back(chance(k));
  return distribution;
}

Distribution convolved(const Distribution& one, const Distribution& other) {
  std::vector<double> chances(one.chances.size() + other.chances.size() - 1);
  for (size_t i = 0; i < one.chances.size(); ++i) {
    for (size_t j = 0; j < other.chances.size(); ++j) chances[i + j] += one.chances[i] * other.chances[j];
  }
  const auto matters = [](double chance) { return chance > negligible; };
  const auto first = std::find_if(chances.begin(), chances.end(), matters);
  return {one.first + other.first + (first - chances.begin()),
          {first, std::find_if(chances.rbegin(), chances.rend(), matters).base()}};
}

}  // namespace

double log_beta(double a, double b) {
  // Plain lgamma writes a global.
  int sign = 0;
  return lgamma_r(a, &sign) + lgamma_r(b, &sign) - lgamma_r(a + b, &sign);
}

double best_log_likelihood(const Trials& trials) {
  const auto term = [&](int64_t count) {
    const auto part = static_cast<double>(count);
    return count == 0 ? 0 : part * std::log(part / static_cast<double>(trials.runs));
  };
  return term(trials.failures) + term(trials.runs - trials.failures);
}

double log_choose(int64_t n, int64_t k) {
  return -std::log(static_cast<double>(n + 1)) - log_beta(static_cast<double>(k + 1), static_cast<double>(n - k + 1));
}

bool HostComparison::is_informative() const {
  const int64_t failures = baseline.failures + variant.failures;
  return baseline.runs > 0 && variant.runs > 0 && failures > 0 && failures < baseline.runs + variant.runs;
}

double Tails::p() const {
  return std::min(1.0, 2 * std::min(lower, higher));
}

std::optional<Tails> test_within_hosts(const std::vector<HostComparison>& hosts) {
  std::optional<Distribution> total;
  int64_t seen = 0;
  for (const HostComparison& host : hosts) {
    if (!host.is_informative()) continue;
    total = convolved(total.value_or(Distribution()), hypergeometric(host));
    seen += host.variant.failures;
  }
  if (!total) return std::nullopt;
  Tails tails{0, 0};
  int64_t count = total->first;
  for (const double chance : total->chances) {
    if (count <= seen) tails.lower += chance;
    if (count++ >= seen) tails.higher += chance;
  }
  return tails;
}

double log_e_value(const Discordance& pairs, double share) {
  const auto a = static_cast<double>(pairs.baseline_only);
  const auto b = static_cast<double>(pairs.variant_only);
  return log_beta(a + 0.5, b + 0.5) - std::log(std::numbers::pi) - a * std::log(share) - b * std::log1p(-share);
}

PairVerdict judge_pairs(const Discordance& pairs, int comparisons) {
  const auto& [a, b] = pairs;
  if (log_e_value(pairs, 0.5) >= std::log(20.0 * comparisons)) return a > b ? PairVerdict::lower : PairVerdict::higher;
  const bool within_twofold =
      std::min(log_e_value(pairs, 1.0 / 3), log_e_value(pairs, 2.0 / 3)) >= std::log(20) && b < 2 * a && a < 2 * b;
  return within_twofold ? PairVerdict::similar : PairVerdict::undecided;
}

double evidence_of_step(int64_t on_bad_side, int64_t on_good_side) {
  double evidence = 0;
  for (size_t index = 0; index < ChangePoint::good_fractions.size(); ++index) {
    const double share = 1 / (1 + ChangePoint::good_fractions[index]);
    evidence +=
        ChangePoint::good_weights[index] * std::pow(2 * share, on_bad_side) * std::pow(2 * (1 - share), on_good_side);
  }
  return evidence;
}

// The chance that, if nothing changed, all the failures would fall in the baseline's runs.
std::optional<int64_t> clean_runs_needed(const Trials& baseline, double alpha) {
  if (baseline.failures == 0) return std::nullopt;
  const auto is_enough = [&](int64_t clean) {
    long double chance = 1;
    for (int64_t i = 0; i < baseline.failures && chance > alpha / 2; ++i) {
      chance *= static_cast<long double>(baseline.runs - i) / static_cast<long double>(baseline.runs + clean - i);
    }
    // 10/1000 is exactly 0.01, which no binary fraction is.
    return chance <= alpha * (1 + 1e-13L);
  };
  int64_t too_few = 0;
  auto enough = static_cast<int64_t>(static_cast<double>(baseline.runs) / alpha);
  while (enough - too_few > 1) {
    const int64_t middle = too_few + (enough - too_few) / 2;
    (is_enough(middle) ? enough : too_few) = middle;
  }
  return enough;
}

}  // namespace grinder
