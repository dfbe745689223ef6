#pragma once

#include "coordinator/hunting/hunt.hpp"

namespace grinder {

// The part of a hunt's JSON that follows from its steps. It is stored, so that a later release, which might plan
// otherwise, tells the same story.
Json hunt_report(const HuntFindings& found, GrindId hunt, bool was_cancelled);

}  // namespace grinder
