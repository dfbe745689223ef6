#include "coordinator/analysis/rates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <cmath>

#include "schema/base/text.hpp"

namespace grinder {
namespace {

// Working in long double is slow, and differs between architectures.
using Plain = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

// The decimals that show two significant digits of `value` once it is rounded.
int decimals_for(double value) {
  return std::max(0, 1 - static_cast<int>(std::floor(std::log10(value / 0.995))));
}

}  // namespace

Interval rate_interval(int64_t failures, int64_t runs) {
  if (runs == 0) return {};
  const auto k = static_cast<double>(failures);
  const auto n = static_cast<double>(runs);
  if (failures == 0) return {0, -std::expm1(std::log(0.05) / n)};
  return {boost::math::ibeta_inv(k, n - k + 1, 0.025, Plain()),
          failures == runs ? 1 : boost::math::ibetac_inv(k + 1, n - k, 0.025, Plain())};
}

std::string percent(double rate) {
  const double value = rate * 100;
  if (value <= 0) return "0%";
  if (value >= 100) return "100%";
  if (value > 99) return fmt::format("{:.{}f}%", value, std::max(1, decimals_for(100 - value) - 1));
  // 0.994% reads better as 1.0% than as 0.99%, and as a bound it is still true.
  return fmt::format("{:.{}f}%", value, value >= 0.99 && value < 1 ? 1 : decimals_for(value));
}

std::string rate_text(int64_t failures, int64_t runs) {
  if (runs == 0) return "not run";
  const Interval interval = rate_interval(failures, runs);
  const std::string counts = with_commas(failures) + " of " + with_commas(runs);
  if (failures == 0) return fmt::format("{}: below {}", counts, percent(interval.high));
  return fmt::format("{}: {} ({} to {})", counts, percent(static_cast<double>(failures) / static_cast<double>(runs)),
                     percent(interval.low), percent(interval.high));
}

}  // namespace grinder
