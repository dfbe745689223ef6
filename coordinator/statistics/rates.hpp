#pragma once

#include <cstdint>

namespace grinder {

struct Interval {
  double low = 0;
  double high = 1;
};

// Clopper-Pearson at 95%, which covers the true rate at least that often whatever it is.
// With no failures it is the one-sided bound: the rate that so many clean runs rule out.
Interval rate_interval(int64_t failures, int64_t runs);

}  // namespace grinder
