#include "schema/model/limit_scale.hpp"

#include <algorithm>

namespace grinder {

double limit_scale(const Variant& variant, std::optional<Seconds> baseline_time, std::optional<Seconds> own_time) {
  const bool scales_silence = variant.inherits_silence && variant.silence;
  if (!variant.inherits_timeout && !scales_silence) return 1;
  const Seconds tightest = !scales_silence            ? variant.timeout
                           : variant.inherits_timeout ? std::min(variant.timeout, *variant.silence)
                                                      : *variant.silence;

  // Each rule gives a factor, and a time beyond which waiting would only make a real hang expensive.
  const double generous = variant.tool.empty() ? 30 : 200;
  double factor = generous;
  std::optional<Seconds> enough;
  if (own_time) {
    // With a baseline of a millisecond, the ratio is mostly the tool's start-up.
    if (baseline_time) factor = *own_time / std::max(*baseline_time, 1e-6);
    enough = 100 * *own_time;
  } else if (baseline_time) {
    enough = generous * *baseline_time + 30;
  }
  return std::max(1.0, enough ? std::min(factor, *enough / tightest) : factor);
}

}  // namespace grinder
