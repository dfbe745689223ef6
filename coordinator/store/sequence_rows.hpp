#pragma once

#include <vector>

#include "coordinator/scheduling/records.hpp"
#include "coordinator/store/sqlite.hpp"

namespace grinder {

// The most columns that a strip has.
inline constexpr int64_t strip_positions = 256;

// Writes what shows a grind's runs in their order: its strips, and the lines of its console. Rollups come first.
void write_sequences(Database& database, const FinishedRuns& runs);

}  // namespace grinder
