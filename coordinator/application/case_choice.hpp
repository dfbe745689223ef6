#pragma once

#include "coordinator/application/proposal.hpp"

// What a request's --case means for a grind that has run already.
namespace grinder {

// The full name of the grind's one case that `typed` fits. Throws BadInput with the nearest names.
std::string case_named(const std::string& typed, GrindId grind, Reader& reader);

// The grinds that judged whole runs, as if they had been judged by the case. Searches stay as they are.
std::vector<GrindFacts> seen_by_case(std::vector<GrindFacts> grinds, const std::string& name, Reader& reader);

// If the request names a case, gives it the full name, and makes the origin's failures those of that case.
void apply_case(Draft& draft, Origin& origin, Reader& reader);

// The spec of a narrowing among the cases that ran before the origin's own. `old` is the origin, with its target
// resolved.
Json search_over_cases(const Json& request, const GrindFacts& old, const Origin& origin, Reader& reader,
                       Strings& warnings);

}  // namespace grinder
