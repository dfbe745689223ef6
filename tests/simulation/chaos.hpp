#pragma once

#include "tests/simulation/world.hpp"

namespace grinder::sim {

// One seed's story: a few agents and grinds, a stretch of faults, and then calm until all has ended and been delivered.
// All of it follows from the world's seed. Throws BrokenPromise.
void live_through_chaos(World& world);

}  // namespace grinder::sim
