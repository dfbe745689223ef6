#include "coordinator/wording/numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "coordinator/statistics/rates.hpp"
#include "schema/base/text.hpp"

namespace grinder {
namespace {

// The decimals that show two significant digits of `value` once it is rounded.
int decimals_for(double value) {
  return std::max(0, 1 - static_cast<int>(std::floor(std::log10(value / 0.995))));
}

}  // namespace

std::string percent(double rate) {
  const double value = rate * 100;
  if (value <= 0) return "0%";
  if (value >= 100) return "100%";
  if (value > 99) return fmt::format("{:.{}f}%", value, std::max(1, decimals_for(100 - value) - 1));
  // 0.994% reads better as 1.0% than as 0.99%, and as a bound it is still true.
  return fmt::format("{:.{}f}%", value, value >= 0.99 && value < 1 ? 1 : decimals_for(value));
}

std::string times(double ratio) {
  return fmt::format("{:.{}f}x", ratio, ratio >= 9.95 ? 0 : ratio >= 0.995 ? 1 : 2);
}

std::string k_of_n(const Trials& trials) {
  return with_commas(trials.failures) + " of " + with_commas(trials.runs);
}

std::string left_out_text(int64_t runs) {
  if (runs == 0) return "";
  return " This leaves out " + count_of(runs, "run") +
         " that started after an unfinished one on the same agent, since slow failures would be missing from among "
         "them.";
}

RateWords rate_words(int64_t failures, int64_t runs) {
  if (runs == 0) return {"", "not run", ""};
  const Interval interval = rate_interval(failures, runs);
  if (failures == 0) return {k_of_n({failures, runs}), "below " + percent(interval.high), ""};
  return {k_of_n({failures, runs}), percent(static_cast<double>(failures) / static_cast<double>(runs)),
          percent(interval.low) + " to " + percent(interval.high)};
}

std::string rate_text(int64_t failures, int64_t runs) {
  return rate_words(failures, runs).whole();
}

}  // namespace grinder
