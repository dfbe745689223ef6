#pragma once

#include "coordinator/analysis/grind_facts.hpp"
#include "coordinator/scheduling/storage.hpp"
#include "coordinator/store/sqlite.hpp"

// What chaos did to each run, and the sums of that.
namespace grinder {

void write_chaos(Database& database, const FinishedRuns& runs);
void read_chaos(Database& database, GrindFacts& grind);

}  // namespace grinder
