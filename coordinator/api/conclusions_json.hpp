#pragma once

#include "coordinator/analysis/conclusions.hpp"

namespace grinder {

// Adds suspects, the comparisons' findings, "search", "investigation" and "conclusions" to a grind's JSON.
void add_conclusions(Json& json, const Conclusions& conclusions);

}  // namespace grinder
