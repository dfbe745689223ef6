#pragma once

#include <cstdint>
#include <string>

namespace grinder {

struct Interval {
  double low = 0;
  double high = 1;
};

// Clopper-Pearson at 95%, which covers the true rate at least that often whatever it is.
// With no failures it is the one-sided bound: the rate that so many clean runs rule out.
Interval rate_interval(int64_t failures, int64_t runs);

// Two significant digits, and more near 100%: "80%", "7.2%", "0.30%", "99.5%".
std::string percent(double rate);

// "4 of 5: 80% (28% to 99.5%)", "0 of 300: below 1.0%", "not run"
std::string rate_text(int64_t failures, int64_t runs);

}  // namespace grinder
