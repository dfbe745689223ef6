#pragma once

#include "coordinator/analysis/conclusions.hpp"

namespace grinder {

Json suspects_json(const SuspectConclusion& suspects);

// Adds suspects, the comparisons' findings, "answer", "conclusions" and the other fields that rest on them.
void add_conclusions(Json& json, const GrindFacts& grind, const Conclusions& conclusions);

}  // namespace grinder
