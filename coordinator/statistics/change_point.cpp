#include "coordinator/statistics/change_point.hpp"

#include <cmath>
#include <numeric>

namespace grinder {
namespace {

constexpr std::array<double, 11> bad_rates = {0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 0.99};

double rate_in(size_t cell, bool bad) {
  return bad_rates[cell / 3] * (bad ? 1 : ChangePoint::good_fractions[cell % 3]);
}

double entropy(double rate) {
  return rate <= 0 || rate >= 1 ? 0 : -rate * std::log(rate) - (1 - rate) * std::log1p(-rate);
}

template <class Function>
ChangePoint::CellWeights by_cell(Function function) {
  ChangePoint::CellWeights values{};
  for (size_t cell = 0; cell < values.size(); ++cell) values[cell] = function(cell);
  return values;
}

double dot(const ChangePoint::CellWeights& one, const ChangePoint::CellWeights& other) {
  return std::transform_reduce(one.begin(), one.end(), other.begin(), 0.0);
}

}  // namespace

ChangePoint::CellWeights ChangePoint::rate_prior() {
  return by_cell([](size_t cell) { return good_weights[cell % 3] / bad_rates.size(); });
}

ChangePoint::ChangePoint(const std::vector<double>& prior, const CellWeights& rates) {
  for (const double chance : prior) weights_.push_back(by_cell([&](size_t cell) { return chance * rates[cell]; }));
  for (const CellWeights& row : weights_) chances_.push_back(std::reduce(row.begin(), row.end()));
}

// A few at a time and in their proportions, so that no likely cell rounds to zero on the way.
void ChangePoint::observe(size_t candidate, const Trials& trials) {
  const int64_t steps = trials.runs / 100 + 1;
  const auto part = [steps](int64_t count, int64_t step) { return count * (step + 1) / steps - count * step / steps; };
  for (int64_t step = 0; step < steps; ++step) {
    observe(candidate, true, part(trials.failures, step));
    observe(candidate, false, part(trials.runs - trials.failures, step));
  }
}

void ChangePoint::observe(size_t candidate, bool failed, int64_t times) {
  if (times == 0) return;
  const auto likelihoods = [&](bool bad) {
    return by_cell([&](size_t cell) { return std::pow(failed ? rate_in(cell, bad) : 1 - rate_in(cell, bad), times); });
  };
  CellWeights if_bad = likelihoods(true);
  CellWeights if_good = likelihoods(false);
  std::vector<double> chances(weights_.size());
  for (size_t first = 0; first < weights_.size(); ++first)
    chances[first] = dot(weights_[first], first <= candidate ? if_bad : if_good);
  const double total = std::reduce(chances.begin(), chances.end());
  if (!(total > 0)) return;
  for (size_t cell = 0; cell < cells; ++cell) {
    if_bad[cell] /= total;
    if_good[cell] /= total;
  }
  for (size_t first = 0; first < weights_.size(); ++first) {
    const CellWeights& likelihood = first <= candidate ? if_bad : if_good;
    for (size_t cell = 0; cell < cells; ++cell) weights_[first][cell] *= likelihood[cell];
    chances_[first] = chances[first] / total;
  }
}

ChangePoint::CellWeights ChangePoint::rates() const {
  CellWeights sums{};
  for (const CellWeights& row : weights_) {
    for (size_t cell = 0; cell < cells; ++cell) sums[cell] += row[cell];
  }
  return sums;
}

// Going along the row, one more first-bad candidate at a time moves from the good rates to the bad.
std::vector<double> ChangePoint::gains() const {
  static const CellWeights good_rate = by_cell([](size_t cell) { return rate_in(cell, false); });
  static const CellWeights good_entropy = by_cell([](size_t cell) { return entropy(good_rate[cell]); });
  static const CellWeights rate_step = by_cell([](size_t cell) { return rate_in(cell, true) - good_rate[cell]; });
  static const CellWeights entropy_step =
      by_cell([](size_t cell) { return entropy(rate_in(cell, true)) - good_entropy[cell]; });
  const CellWeights all = rates();
  double mean_rate = dot(all, good_rate);
  double mean_entropy = dot(all, good_entropy);
  std::vector<double> gains;
  gains.reserve(weights_.size());
  for (const CellWeights& row : weights_) {
    mean_rate += dot(row, rate_step);
    mean_entropy += dot(row, entropy_step);
    gains.push_back(entropy(mean_rate) - mean_entropy);
  }
  return gains;
}

}  // namespace grinder
