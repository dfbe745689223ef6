#include "coordinator/store/group_merging.hpp"

namespace grinder {
namespace {

// Slots that crash at once in one directory write the same core file, and one crash loses its backtrace. If all that
// look like it and kept theirs turn out to be one group, it joins them.
constexpr const char* crashes_without_cores =
    "SELECT lost.signature, MIN(kept.signature) FROM failure_groups lost JOIN failure_groups kept "
    "ON kept.grind = ?1 AND kept.likeness = lost.signature AND kept.signature <> lost.signature "
    "WHERE lost.grind = ?1 AND lost.lost_cores = lost.runs GROUP BY 1 HAVING COUNT(*) = 1";

// What agents of the first release reported joins the group that has its signature as an alias, if only one has.
constexpr const char* groups_of_old_agents =
    "SELECT alias, MIN(signature) FROM group_aliases WHERE grind = ?1 "
    "AND alias IN (SELECT signature FROM failure_groups WHERE grind = ?1) "
    "AND alias NOT IN (SELECT signature FROM group_aliases WHERE grind = ?1) GROUP BY 1 HAVING COUNT(*) = 1";

void move_group(Database& database, GrindId grind, const std::string& from, const std::string& to) {
  for (const char* sql :
       {"UPDATE runs INDEXED BY runs_by_signature SET signature = ?3 WHERE grind = ?1 AND signature = ?2",
        "INSERT INTO group_rollups SELECT grind, ?3, variant, machine, day, runs FROM group_rollups "
        "WHERE grind = ?1 AND signature = ?2 ON CONFLICT DO UPDATE SET runs = runs + excluded.runs",
        "UPDATE failure_groups SET runs = runs + (SELECT runs FROM failure_groups WHERE grind = ?1 AND signature = ?2) "
        "WHERE grind = ?1 AND signature = ?3",
        "UPDATE OR REPLACE group_aliases SET signature = ?3 WHERE grind = ?1 AND signature = ?2"}) {
    database.run(sql, grind, from, to);
  }
  database.run("DELETE FROM group_rollups WHERE grind = ? AND signature = ?", grind, from);
  database.run("DELETE FROM failure_groups WHERE grind = ? AND signature = ?", grind, from);
}

}  // namespace

void merge_groups(Database& database, GrindId grind) {
  for (const char* sql : {crashes_without_cores, groups_of_old_agents}) {
    std::vector<std::pair<std::string, std::string>> moves;
    for (Query row = database.query(sql, grind); row.next();) moves.push_back({row.text(), row.text()});
    for (const auto& [from, to] : moves) move_group(database, grind, from, to);
  }
}

}  // namespace grinder
