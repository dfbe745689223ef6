#pragma once

#include <optional>

#include "schema/model/spec.hpp"

namespace grinder {

// By how much a variant's inherited time limits grow on one agent, given the mean time there of the baseline's
// runs and of its own passes.
// Slowness under a tool must not look like a hang, and no one factor fits a tool: Memcheck slows one program 16 times
// and another 121 times.
double limit_scale(const Variant& variant, std::optional<Seconds> baseline_time, std::optional<Seconds> own_time);

}  // namespace grinder
