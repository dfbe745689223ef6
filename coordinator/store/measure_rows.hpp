#pragma once

#include "coordinator/analysis/grind_facts.hpp"
#include "coordinator/scheduling/storage.hpp"
#include "coordinator/store/sqlite.hpp"

// Times, memory and profiler counts, to and from their rollups.
namespace grinder {

void write_measures(Database& database, const FinishedRuns& runs);

// The grind's machines must have been read.
void read_measures(Database& database, GrindFacts& grind);

bool wants_profile(Database& database, GrindId grind, const FileOffer& offer);

}  // namespace grinder
