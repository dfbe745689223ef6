#pragma once

#include <functional>
#include <vector>

#include "coordinator/analysis/grind_facts.hpp"

namespace grinder {

// Adds suspects, the comparisons' findings, "search", "investigation" and "conclusions" to a grind's JSON.
// The fleet is asked for only if there are failures on several machines to explain.
void add_conclusions(Json& json, const GrindFacts& grind, const std::vector<GrindFacts>& investigation,
                     const std::function<std::vector<Machine>()>& fleet);

}  // namespace grinder
