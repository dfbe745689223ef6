#pragma once

#include <vector>

#include "coordinator/store/reader.hpp"

// From a grind that failed to the grind that shows whether it is fixed. Both functions throw BadInput.
namespace grinder {

struct Verification {
  // The grind that the user started from. If that is itself a verification, its build is the one that is changed.
  const GrindFacts& shown;
  const GrindFacts& baseline;  // The grind that failed.
  const std::vector<GrindFacts>& investigation;
  // Changed fields, and perhaps "variant", "group", "below" and "no_control".
  const Json& request;
};

Json verification_spec(const Verification& asked, Reader& reader, Strings& warnings);

// A pinned build that has failed cannot have been fixed, and trying it until it passes would only fake that.
// Does nothing for a spec that is no verification.
void check_build_has_changed(const Spec& pinned, const std::vector<GrindFacts>& investigation);

}  // namespace grinder
