#pragma once

#include <cmath>
#include <cstdint>

#include "schema/base/bytes.hpp"

namespace grinder {

// The random numbers of one condition in one run. Each condition has its own, so that it does the same for a seed
// whichever others are drawn beside it.
class Luck {
 public:
  Luck(int64_t seed, size_t condition) : state_(scramble(scramble(seed) + condition + 1)) {}

  uint64_t bits() { return state_ = scramble(state_); }
  size_t below(size_t count) { return bits() % count; }
  double fraction() { return std::ldexp(static_cast<double>(bits() >> 11), -53); }
  // Each power of two is as likely as any other.
  double between(double low, double high) { return low * std::pow(high / low, fraction()); }

 private:
  uint64_t state_;
};

}  // namespace grinder
