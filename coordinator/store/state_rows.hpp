#pragma once

#include "coordinator/scheduling/records.hpp"
#include "coordinator/store/sqlite.hpp"

// The scheduler's state to and from rows.
namespace grinder {

void write_state(Database& database, const Changes& changes);
SavedState load_state(Database& database);

// The columns of `grinds` that read_record takes, in its order.
inline constexpr const char* record_columns =
    "id, key, owner, state, cancelling, stopped_by, waiting, started_at, ended_at, planned, shares_dealt, last_run, "
    "last_round, issued, observed, findings, first_open, intermittent_errors";
GrindRecord read_record(Query& row);

Machine read_machine(Query& row);
// All the finished runs of a grind.
Tally read_tally(Database& database, GrindId grind);

}  // namespace grinder
