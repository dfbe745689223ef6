#pragma once

#include "coordinator/scheduling/strategy.hpp"

namespace grinder {

// The strategy that a spec asks for; null if it needs none. `findings` are those stored before a restart.
std::unique_ptr<Strategy> make_strategy(const Spec& spec, const Json& findings);

// Sets each variant against the baseline, round by round.
std::unique_ptr<Strategy> make_pairing(const Spec& spec, const Json& findings);
std::unique_ptr<Strategy> make_bisection(const Spec& spec, const Json& findings);
// Sets the new build of a verification against the old one, round by round.
std::unique_ptr<Strategy> make_controlled_verification(const Spec& spec);
std::unique_ptr<Strategy> make_narrowing(const Spec& spec);

}  // namespace grinder
