#pragma once

#include "agent/causes/causes.hpp"
#include "agent/verdict/judge.hpp"

namespace grinder {

// The one cause that a failure is grouped by, out of all that its log, reports, stacks and crash files show.
Cause diagnose(const Evidence& evidence, Outcome outcome);

// The cause of one case's failure, from nothing but what its runner or its report says of it.
Cause diagnose_case(const std::string& name, std::string_view detail);

// Whether the log holds a failure of the program's own, such as an assertion or an exception with its stack.
bool shows_known_failure(const Evidence& evidence);

bool has_jvm_crash_file(const Evidence& evidence);

// What a report says of the first failure, for the log. Empty if the run printed that itself.
std::string unprinted_report_failure(const Evidence& evidence);

}  // namespace grinder
