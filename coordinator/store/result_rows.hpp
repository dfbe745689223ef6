#pragma once

#include "coordinator/store/log_packs.hpp"
#include "coordinator/store/sqlite.hpp"

namespace grinder {

// Writes finished runs, their rollups and the attempts that do not count. The grinds' state must be written first.
void write_results(Database& database, LogPackWriter& logs, const Changes& changes);

}  // namespace grinder
