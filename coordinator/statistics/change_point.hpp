#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "coordinator/statistics/trials.hpp"

namespace grinder {

// Beliefs about where in a row of candidates a test begins to fail, and at what rates on either side. It needs no
// guess at the rates, and one result can never rule a candidate out for good.
class ChangePoint {
 public:
  static constexpr size_t cells = 33;  // Eleven rates for the bad side, each with three for the good.
  using CellWeights = std::array<double, cells>;

  // The good side's rate as a part of the bad side's, and how likely each is at first.
  static constexpr std::array<double, 3> good_fractions = {0, 0.1, 0.3};
  static constexpr std::array<double, 3> good_weights = {0.6, 0.3, 0.1};

  static CellWeights rate_prior();

  // `prior` is the chance that each is the first bad one.
  explicit ChangePoint(const std::vector<double>& prior, const CellWeights& rates = rate_prior());

  void observe(size_t candidate, bool failed, int64_t times = 1);
  void observe(size_t candidate, const Trials& trials);

  const std::vector<double>& posterior() const { return chances_; }
  CellWeights rates() const;
  // By candidate: how much one more run there is expected to tell, in nats.
  std::vector<double> gains() const;

 private:
  std::vector<CellWeights> weights_;  // By first bad candidate.
  std::vector<double> chances_;       // The sum of each row of weights.
};

}  // namespace grinder
