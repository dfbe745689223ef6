#include "coordinator/store/chaos_rows.hpp"

namespace grinder {

void write_chaos(Database& database, const FinishedRuns& runs) {
  for (const FinishedRun& run : runs) {
    const std::optional<ChaosRecord>& chaos = run.result.chaos;
    if (!chaos) continue;
    database.run("INSERT INTO chaos_runs VALUES (?, ?, ?)", run.grind, run.number, to_json(*chaos).dump());
    if (run.is_control()) continue;
    database.run(
        "INSERT INTO chaos_rollups VALUES (?, ?, ?, ?, ?, 1, ?6) "
        "ON CONFLICT DO UPDATE SET runs = runs + 1, least_stall = MIN(least_stall, ?6)",
        run.grind, run.variant, chaos->drawn.to_ulong(), chaos->unable.to_ulong(), run.result.judgement.outcome,
        chaos->stall);
  }
}

void read_chaos(Database& database, GrindFacts& grind) {
  for (Query row = database.query(
           "SELECT variant, drawn, unable, outcome, runs, least_stall FROM chaos_rollups WHERE grind = ?",
           grind.record.id);
       row.next();) {
    grind.draws.push_back({row.small(), ConditionSet(row.integer()), ConditionSet(row.integer()),
                           static_cast<Outcome>(row.integer()), row.integer(), row.real()});
  }
}

}  // namespace grinder
