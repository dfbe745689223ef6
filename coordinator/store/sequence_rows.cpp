#include "coordinator/store/sequence_rows.hpp"

#include "coordinator/store/bulk_insert.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace grinder {
namespace {

struct Stretch {
  RunNumber first = INT64_MAX;
  RunNumber last = 0;
  Tally tally;
};

using Stretches = std::map<std::tuple<int, MachineId, int64_t>, Stretch>;

struct Sequence {
  int64_t width = 1;
  RunNumber last_run = 0;
  bool has_console = false;
  Seconds created_at = 0;
};

Sequence sequence_of(Database& database, GrindId grind) {
  Query row =
      database.query("SELECT strip_width, last_run, target IS NOT NULL, created_at FROM grinds WHERE id = ?", grind);
  row.next();
  return {row.integer(), row.integer(), row.integer() != 0, row.real()};
}

// The merged rows wait at negative positions until the old ones have gone.
void widen(Database& database, GrindId grind, int64_t factor) {
  database.run(
      "INSERT INTO strips SELECT grind, variant, machine, -1 - position / ?2, MIN(first_run), MAX(last_run), "
      "SUM(runs), SUM(failures), SUM(others) FROM strips WHERE grind = ?1 GROUP BY 2, 3, 4",
      grind, factor);
  database.run("DELETE FROM strips WHERE grind = ? AND position >= 0", grind);
  database.run("UPDATE strips SET position = -1 - position WHERE grind = ?", grind);
  database.run("UPDATE grinds SET strip_width = strip_width * ?2 WHERE id = ?1", grind, factor);
}

void write_strips(Database& database, GrindId grind, const Sequence& sequence,
                  const std::vector<const FinishedRun*>& runs) {
  int64_t width = sequence.width;
  while (sequence.last_run > width * strip_positions) width *= 2;
  if (width > sequence.width) widen(database, grind, width / sequence.width);
  Stretches stretches;
  for (const FinishedRun* run : runs) {
    const Outcome outcome = run->result.judgement.outcome;
    if (!run->machine || outcome == Outcome::cancelled || run->is_control()) continue;
    Stretch& stretch = stretches[{run->variant, *run->machine, (run->number - 1) / width}];
    stretch.first = std::min(stretch.first, run->number);
    stretch.last = std::max(stretch.last, run->number);
    ++stretch.tally[outcome];
  }
  static const BulkInsert::Sql sql("INSERT INTO strips", 9,
                                   "ON CONFLICT DO UPDATE SET first_run = MIN(first_run, excluded.first_run), "
                                   "last_run = MAX(last_run, excluded.last_run), runs = runs + excluded.runs, "
                                   "failures = failures + excluded.failures, others = others + excluded.others");
  BulkInsert rows(database, sql);
  for (const auto& [key, stretch] : stretches) {
    const auto& [variant, machine, position] = key;
    rows.add(grind, variant, machine, position, stretch.first, stretch.last, stretch.tally.runs(),
             stretch.tally.failures(), stretch.tally.uncounted());
  }
  rows.flush();
}

// Further apart as it goes on, so that a week's grind has a few hundred lines.
void write_progress(Database& database, GrindId grind, const Sequence& sequence, Seconds now) {
  if (Query last = database.query("SELECT at FROM progress WHERE grind = ? ORDER BY finished DESC", grind);
      last.next()) {
    if (std::abs(now - last.real()) < std::max(1.0, (now - sequence.created_at) / 20)) return;
  }
  database.run(
      "INSERT OR IGNORE INTO progress SELECT ?1, SUM(runs), SUM(runs * (outcome BETWEEN 1 AND 3)), ?2 FROM rollups "
      "WHERE grind = "
      "?1 GROUP BY grind",
      grind, now);
}

}  // namespace

void write_sequences(Database& database, const FinishedRuns& runs) {
  std::map<GrindId, std::vector<const FinishedRun*>> by_grind;
  for (const FinishedRun& run : runs) by_grind[run.grind].push_back(&run);
  for (const auto& [grind, own] : by_grind) {
    const Sequence sequence = sequence_of(database, grind);
    write_strips(database, grind, sequence, own);
    if (sequence.has_console) write_progress(database, grind, sequence, own.back()->ended_at);
  }
}

}  // namespace grinder
