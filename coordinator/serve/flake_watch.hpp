#pragma once

#include <stop_token>

#include "coordinator/api/api.hpp"
#include "coordinator/application/flake_hunts.hpp"

namespace grinder {

// Hunts the project's flakes as its builds show them, until it is asked to stop.
void watch_for_flakes(Api& api, const HuntedProject& project, const std::stop_token& stop);

}  // namespace grinder
