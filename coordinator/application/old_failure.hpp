#pragma once

#include <map>
#include <vector>

#include "coordinator/analysis/investigation.hpp"

// What a verification, a search or a hunt takes over from the grind in which the test failed. No I/O.
namespace grinder {

struct OldFailure {
  int variant = 0;
  Sources sources;                            // All that ran the same build in the same way.
  TrialsByAgent agents;                       // Those that showed it.
  std::map<std::string, std::string> titles;  // By signature.
};

// What `--variant` names. Throws BadInput.
int variant_named(const GrindFacts& grind, const Field& name);

// The variant's groups that `--group` names, or all of them if it is not given, the largest first. Throws BadInput.
std::vector<FailureGroup> groups_named(const GrindFacts& grind, int variant, const Field& group);

// `request` may hold "variant", "group" and "on". The grinds must outlive the result. Throws BadInput.
OldFailure old_failure_of(const GrindFacts& grind, const std::vector<GrindFacts>& investigation, const Field& request);

// The spec of a grind that runs only this variant, without any plan for how often and where. It keeps its pins.
Json as_a_grind_of_its_own(const GrindFacts& grind, int variant);

}  // namespace grinder
