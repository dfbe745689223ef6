#include "coordinator/statistics/bursts.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "coordinator/statistics/exact_tests.hpp"

namespace grinder {

Unevenness& Unevenness::operator+=(const Unevenness& other) {
  chi_square += other.chi_square;
  degrees += other.degrees;
  return *this;
}

double Unevenness::overdispersion() const {
  if (degrees == 0) return 1;
  // The ratio that independent runs pass one time in forty, by the approximation of Wilson and Hilferty.
  const double spread = 2.0 / (9 * degrees);
  const double limit = std::pow(1 - spread + 1.96 * std::sqrt(spread), 3);
  const double ratio = chi_square / degrees;
  // The quarters miss the part of a drift that lasts longer than one of them.
  constexpr double for_slower_drift = 3;
  return ratio < limit ? 1 : 1 + for_slower_drift * (ratio - 1);
}

void FailureSequence::Gaps::add(int64_t gap) {
  stretches += gap > 1 ? 1 : 0;
  longest = std::max(longest, gap);
  passes += static_cast<double>(gap - 1);
  pairs_of_passes += static_cast<double>(gap - 1) * static_cast<double>(gap - 2);
}

void FailureSequence::add(bool failed) {
  if (trials_.runs == slice_length_ * std::ssize(failures_by_slice_)) {
    const auto before = std::exchange(failures_by_slice_, {});
    for (size_t slice = 0; slice < before.size(); ++slice) failures_by_slice_[slice / 2] += before[slice];
    slice_length_ *= 2;
  }
  const int64_t slice = trials_.runs++ / slice_length_;
  if (!failed) return;
  ++failures_by_slice_[slice];
  if (trials_.failures++ == 0) {
    first_failure_ = trials_.runs;
  } else {
    inner_gaps_.add(trials_.runs - last_failure_);
  }
  last_failure_ = trials_.runs;
}

FailureSequence::Gaps FailureSequence::all_gaps() const {
  Gaps gaps = inner_gaps_;
  gaps.add(trials_.runs - last_failure_ + first_failure_);
  return gaps;
}

// Independent runs make every division of the circle into k gaps equally likely.
double FailureSequence::chance_of_clustering() const {
  const auto [k, n] = trials_;
  if (k < 2 || k > n - 2) return 1;
  const Gaps gaps = all_gaps();
  const double divisions = log_choose(n - 1, k - 1);
  const double long_gap = static_cast<double>(k) * std::exp(log_choose(n - gaps.longest, k - 1) - divisions);
  double few_stretches = 0;
  for (int64_t stretches = gaps.stretches; stretches >= 1 && few_stretches < long_gap; --stretches) {
    const double term = std::exp(log_choose(k, stretches) + log_choose(n - k - 1, stretches - 1) - divisions);
    if (term <= few_stretches * 1e-9 && stretches * n < k * (n - k)) break;
    few_stretches += term;
  }
  return std::min({1.0, long_gap, few_stretches});
}

// The intervals estimator of Ferro and Segers (2003).
double FailureSequence::clusters() const {
  const Gaps gaps = all_gaps();
  const auto failures = static_cast<double>(trials_.failures);
  return gaps.pairs_of_passes == 0 ? failures
                                   : std::min(failures, 2 * gaps.passes * gaps.passes / gaps.pairs_of_passes);
}

int64_t FailureSequence::bursts() const {
  return std::max<int64_t>(1, std::min<int64_t>(all_gaps().stretches, static_cast<int64_t>(clusters())));
}

int64_t FailureSequence::episodes() const {
  return std::max<int64_t>(1, std::min<int64_t>(all_gaps().stretches, static_cast<int64_t>(clusters()) - 1));
}

Unevenness FailureSequence::unevenness() const {
  constexpr int quarters = 4;
  // With fewer, the statistic does not have its usual distribution.
  if (std::min(trials_.failures, trials_.runs - trials_.failures) < int64_t{2} * quarters) return {};
  const double rate = rate_of(trials_);
  const int64_t slices = (trials_.runs + slice_length_ - 1) / slice_length_;
  Unevenness found{.degrees = quarters - 1};
  for (int quarter = 0; quarter < quarters; ++quarter) {
    const int64_t first = slices * quarter / quarters;
    const int64_t end = slices * (quarter + 1) / quarters;
    const double expected =
        rate * static_cast<double>(std::min(end * slice_length_, trials_.runs) - first * slice_length_);
    const double excess =
        std::accumulate(failures_by_slice_.begin() + first, failures_by_slice_.begin() + end, -expected);
    found.chi_square += excess * excess / (expected * (1 - rate));
  }
  return found;
}

}  // namespace grinder
