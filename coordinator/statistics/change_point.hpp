#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace grinder {

// Beliefs about where in a row of candidates a test begins to fail, and at what rates on either side. It needs no
// guess at the rates, and one result can never rule a candidate out for good.
class ChangePoint {
 public:
  static constexpr size_t cells = 33;  // Eleven rates for the bad side, each with three for the good.
  using CellWeights = std::array<double, cells>;

  static CellWeights rate_prior();

  // `prior` is the chance that each is the first bad one.
  explicit ChangePoint(const std::vector<double>& prior, const CellWeights& rates = rate_prior());

  void observe(size_t candidate, bool failed, int64_t times = 1);

  std::vector<double> posterior() const;
  CellWeights rates() const;
  // By candidate: how much one more run there is expected to tell, in nats.
  std::vector<double> gains() const;

 private:
  std::vector<CellWeights> weights_;  // By first bad candidate.
};

}  // namespace grinder
