#include "coordinator/statistics/draws.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace grinder {

double log_evidence_of_draws(int64_t failures_with, int64_t failures_without, double chance) {
  // Each alternative keeps some part of the share that failures without the condition would have by chance. Most of the
  // weight is on keeping none, since a provoked failure is usually too rare to come by itself.
  constexpr std::array<std::pair<double, double>, 4> kept_and_weight = {
      {{0, 0.5}, {0.1, 0.2}, {0.4, 0.2}, {0.75, 0.1}}};
  std::array<double, kept_and_weight.size()> logs{};
  std::transform(kept_and_weight.begin(), kept_and_weight.end(), logs.begin(), [&](const auto& alternative) {
    const auto [kept, weight] = alternative;
    return std::log(weight) + static_cast<double>(failures_with) * std::log((1 - kept * (1 - chance)) / chance) +
           (failures_without == 0 ? 0 : static_cast<double>(failures_without) * std::log(kept));
  });
  const double largest = *std::max_element(logs.begin(), logs.end());
  double sum = 0;
  for (const double term : logs) sum += std::exp(term - largest);
  return largest + std::log(sum);
}

}  // namespace grinder
