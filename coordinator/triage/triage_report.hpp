#pragma once

#include "coordinator/triage/triage.hpp"

namespace grinder {

// The case's answer, or nothing while more runs may give one. An excuse that the runs give is withheld if they were
// not the runs that it needs.
std::optional<TriageFinding> finding_of_case(const Triage& triage, size_t test, bool has_ended);

// The members of a Triage of schema/openapi.json that say what it has found.
Json triage_report(const Triage& triage, bool was_cancelled);

}  // namespace grinder
