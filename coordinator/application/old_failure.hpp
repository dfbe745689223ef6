#pragma once

#include <map>
#include <vector>

#include "coordinator/analysis/investigation.hpp"

// What a verification or a search takes over from the grind in which the test failed. No I/O.
namespace grinder {

struct OldFailure {
  int variant = 0;
  Sources sources;                            // All that ran the same build in the same way.
  TrialsByAgent agents;                       // Those that showed it.
  std::map<std::string, std::string> titles;  // By signature.
};

// `request` may hold "variant", "group" and "on". The grinds must outlive the result. Throws BadInput.
OldFailure old_failure_of(const GrindFacts& grind, const std::vector<GrindFacts>& investigation, const Field& request);

// The spec of a grind that runs only this variant, without any plan for how often and where. It keeps its pins.
Json as_a_grind_of_its_own(const GrindFacts& grind, int variant);

}  // namespace grinder
