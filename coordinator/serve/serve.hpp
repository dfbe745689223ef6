#pragma once

#include "coordinator/serve/config.hpp"

namespace grinder {

// Runs the coordinator until it is told to stop.
void serve(const ServeConfig& config);

// Makes a data directory from what `grinder backup` wrote.
void restore(const std::string& backup, const std::string& data_directory);

}  // namespace grinder
