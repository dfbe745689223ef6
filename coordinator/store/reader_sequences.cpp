#include "coordinator/store/reader.hpp"
#include "coordinator/store/sequence_rows.hpp"

namespace grinder {

Strips Reader::strips(GrindId grind, int variant, int64_t skipped, int64_t limit) {
  const Transaction view(database_, Database::Access::read);
  Strips strips;
  if (Query row = database_.query("SELECT strip_width, last_run FROM grinds WHERE id = ?", grind); row.next()) {
    strips.width = row.integer();
    // Runs that are handed out widen it only once one of them has finished.
    strips.positions = std::min(strip_positions, (row.integer() + strips.width - 1) / strips.width);
  }
  for (Query agent = database_.query(
           "SELECT name, json_group_array(DISTINCT machine) FROM rollups JOIN machines m ON m.id = machine "
           "WHERE grind = ? AND variant = ? AND outcome <> 6 GROUP BY 1 "
           "ORDER BY SUM(runs * (outcome BETWEEN 1 AND 3)) DESC, 1 LIMIT ? OFFSET ?",
           grind, variant, limit, skipped);
       agent.next();) {
    std::vector<StripCell>& cells = strips.agents.emplace_back(agent.text(), std::vector<StripCell>()).second;
    for (Query row = database_.query(
             "SELECT position, MIN(first_run), MAX(last_run), SUM(runs), SUM(failures), SUM(others) FROM strips "
             "WHERE grind = ? AND variant = ? AND machine IN (SELECT value FROM json_each(?)) GROUP BY 1 ORDER BY 1",
             grind, variant, agent.text());
         row.next();) {
      cells.push_back({row.integer(), row.integer(), row.integer(), row.integer(), row.integer(), row.integer()});
    }
  }
  return strips;
}

ConsoleRecord Reader::console(GrindId grind) {
  ConsoleRecord console;
  for (Query row = database_.query("SELECT text FROM warnings WHERE grind = ? AND topic GLOB 'note *'", grind);
       row.next();)
    console.notes.push_back(row.text());
  for (Query row = database_.query("SELECT finished, failures, at FROM progress WHERE grind = ? ORDER BY 1", grind);
       row.next();) {
    console.progress.push_back({row.integer(), row.integer(), row.real()});
  }
  return console;
}

}  // namespace grinder
