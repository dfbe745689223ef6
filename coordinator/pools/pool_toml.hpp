#pragma once

#include <toml++/toml.h>

#include <string>
#include <vector>

#include "coordinator/pools/pool_config.hpp"

namespace grinder {

// Reads the value of the key `pools`. Throws BadInput, whose field is "FILE, line N".
std::vector<PoolConfig> parse_pools(const toml::node& pools, const std::string& file_name);

}  // namespace grinder
