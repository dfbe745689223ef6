#pragma once

#include <vector>

#include "coordinator/analysis/grind_facts.hpp"

// From a grind that failed to the grind that shows whether it is fixed. No I/O. Both throw BadInput.
namespace grinder {

// `request` holds changed fields, and may hold "variant" and "group".
Json verification_spec(const GrindFacts& baseline, const std::vector<GrindFacts>& investigation, const Json& request);

// A pinned build that has failed cannot have been fixed, and trying it until it passes would only fake that.
// Does nothing for a spec that is no verification.
void check_build_has_changed(const Spec& pinned, const std::vector<GrindFacts>& investigation);

}  // namespace grinder
