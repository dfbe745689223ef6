#pragma once

#include "coordinator/serve/config.hpp"

namespace grinder {

// Runs the coordinator until it is told to stop.
void serve(const ServeConfig& config);

}  // namespace grinder
