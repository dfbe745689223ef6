#include "coordinator/statistics/rates.hpp"

#include <boost/math/special_functions/beta.hpp>
#include <cmath>

namespace grinder {
namespace {

// Working in long double is slow, and differs between architectures.
using Plain = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

}  // namespace

Interval rate_interval(int64_t failures, int64_t runs) {
  if (runs == 0) return {};
  const auto k = static_cast<double>(failures);
  const auto n = static_cast<double>(runs);
  if (failures == 0) return {0, -std::expm1(std::log(0.05) / n)};
  return {boost::math::ibeta_inv(k, n - k + 1, 0.025, Plain()),
          failures == runs ? 1 : boost::math::ibetac_inv(k + 1, n - k, 0.025, Plain())};
}

}  // namespace grinder
