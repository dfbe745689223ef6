#pragma once

#include "agent/causes/causes.hpp"
#include "agent/verdict/judge.hpp"

// The rules by which the first release grouped failures. Its agents and its stored groups are matched to today's by
// the signatures that these give, so they never change, and neither may what they use from agent/causes.
namespace grinder::first_release {

Cause cause_of(const Evidence& evidence, Outcome outcome);

}  // namespace grinder::first_release
