#pragma once

#include <string>

#include "coordinator/statistics/trials.hpp"

// Rates and ratios as people read them.
namespace grinder {

// Two significant digits, and more near 100%: "80%", "7.2%", "0.30%", "99.5%".
std::string percent(double rate);

// "1.0x", "23x"
std::string times(double ratio);

// "4 of 5"
std::string k_of_n(const Trials& trials);

// Twelve digits tell the commits of the largest projects apart.
inline std::string short_hash(const std::string& commit) {
  return commit.substr(0, 12);
}

// " This leaves out 3 runs that ...", or "".
std::string left_out_text(int64_t runs);

// A rate in parts that can line up in columns.
struct RateWords {
  std::string counts;    // "4 of 5". Empty if nothing ran.
  std::string rate;      // "80%", "below 1.0%" or "not run".
  std::string interval;  // "28% to 99.5%". Empty if nothing failed.

  std::string rate_and_interval() const { return interval.empty() ? rate : rate + " (" + interval + ")"; }
  std::string whole() const { return counts.empty() ? rate : counts + ": " + rate_and_interval(); }
};

RateWords rate_words(int64_t failures, int64_t runs);

// "4 of 5: 80% (28% to 99.5%)", "0 of 300: below 1.0%", "not run"
std::string rate_text(int64_t failures, int64_t runs);

}  // namespace grinder
