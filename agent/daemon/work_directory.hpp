#pragma once

#include <string>

#include "schema/base/files.hpp"

namespace grinder {

// Makes the directory ready, for the test user too if there is one, and holds it for as long as the descriptor is open.
// Two agents in one directory would send each other's results. Throws BadInput.
Fd claim_work_directory(const std::string& directory);

}  // namespace grinder
