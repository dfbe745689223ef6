#pragma once

#include <vector>

#include "coordinator/analysis/grind_facts.hpp"

namespace grinder {

// The spec of a bisect or narrow that takes its command, workspace, agents and failure from a grind. `request` holds
// changed fields and the "search", and may hold "variant" and "group". No I/O. Throws BadInput.
Json search_spec(std::string_view kind, const GrindFacts& grind, const std::vector<GrindFacts>& investigation,
                 const Json& request);

}  // namespace grinder
