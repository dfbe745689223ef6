#pragma once

#include "coordinator/text/measure_sections.hpp"

namespace grinder {

// Whether the grind is a bisect or narrow. Its runs differ in more than their machines, so no rate may pool them.
bool mixes_candidates(const Json& grind);

// The candidates of a bisection that were run or are still likely, in order. If there are more than `most_rows`,
// those nearest the likeliest.
Section candidates_section(const Json& grind, size_t most_rows);

}  // namespace grinder
