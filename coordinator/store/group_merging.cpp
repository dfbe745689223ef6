#include "coordinator/store/group_merging.hpp"

#include <algorithm>

#include "coordinator/failures/lineages.hpp"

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

using Moves = std::vector<std::pair<std::string, std::string>>;

Moves moves_by(Database& database, const char* sql, GrindId grind) {
  Moves moves;
  for (Query row = database.query(sql, grind); row.next();) moves.push_back({row.text(), row.text()});
  return moves;
}

// The variants that test one build have the same number.
int64_t build_number(const Spec& spec, int variant) {
  const auto has_same_build = [&](const Variant& other) {
    return other.workspace == spec.variants.at(variant).workspace;
  };
  return std::find_if(spec.variants.begin(), spec.variants.end(), has_same_build) - spec.variants.begin();
}

// In a comparison of builds, one failure has a signature in each. It keeps that of the first variant that showed it.
Moves failures_that_moved(Database& database, GrindId grind) {
  Query stored =
      database.query("SELECT spec FROM grinds WHERE id = ? AND json_array_length(spec, '$.variants') > 0", grind);
  if (!stored.next()) return {};
  const Spec spec = load_spec(Json::parse(stored.text()));
  std::vector<SeenFailure> seen;
  for (Query row = database.query(
           "SELECT signature, title, json_group_array(DISTINCT variant) FROM failure_groups g JOIN group_rollups "
           "USING (grind, signature) WHERE grind = ? GROUP BY 1 ORDER BY MIN(variant), g.runs DESC LIMIT ?",
           grind, max_forms_followed);
       row.next();) {
    SeenFailure& failure = seen.emplace_back(SeenFailure{FailureForm{FailureName{row.text()}, row.text()}});
    const Json variants = Json::parse(row.text());
    for (const Json& variant : variants.items())
      failure.builds.insert(build_number(spec, static_cast<int>(variant.integer())));
  }
  const std::vector<size_t> lineages = lineages_of(seen, Likeness::reworded);
  Moves moves;
  for (size_t index = 0; index < seen.size(); ++index) {
    if (lineages[index] != index)
      moves.emplace_back(seen[index].form.name.signature, seen[lineages[index]].form.name.signature);
  }
  return moves;
}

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

void merge_groups(Database& database, const GrindRecord& grind) {
  const auto apply = [&](const Moves& moves) {
    for (const auto& [from, to] : moves) move_group(database, grind.id, from, to);
  };
  // A bisection has found out for itself which signatures its failure had.
  const Strings followed = grind.findings["signatures"].texts();
  for (size_t index = 1; index < followed.size(); ++index) move_group(database, grind.id, followed[index], followed[0]);
  apply(moves_by(database, crashes_without_cores, grind.id));
  apply(moves_by(database, groups_of_old_agents, grind.id));
  apply(failures_that_moved(database, grind.id));
}

}  // namespace grinder
