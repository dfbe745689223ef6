#pragma once

#include "coordinator/analysis/costs.hpp"

// Sentences about time, limits and a profiler's counts.
namespace grinder {

std::string crowding_text(const Crowding& crowding);
std::string limit_text(const std::string& variant, const ScaledLimit& limit);

// "Ir is identical in 10 runs: 107,645."
std::string counts_text(const Counts& counts, const CountRange& event);

}  // namespace grinder
