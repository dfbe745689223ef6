#pragma once

#include "coordinator/analysis/grind_facts.hpp"

namespace grinder {

// A variant's time and memory; null before any run has ended.
Json cost_json(const VariantMeasures& measures);

// Sets "comparisons", "counts", "profiles" and "differing_variables".
void add_measures(Json& json, const GrindFacts& grind);

}  // namespace grinder
