#include "coordinator/store/build_rows.hpp"

#include "coordinator/store/catalog.hpp"
#include "coordinator/store/event_rows.hpp"

namespace grinder {
namespace {

int64_t single_number(Query row) {
  return row.next() ? row.integer() : 0;
}

BuildId add_to_build(Database& database, const NewBuildPart& part) {
  const BuildOrigin& origin = part.origin;
  const CaseCounts& counts = part.counts;
  // An INSERT that is ignored would use up a number.
  BuildId id = single_number(
      database.query("SELECT id FROM builds WHERE family = ? AND attempt = ?", part.family, origin.attempt));
  if (id == 0) {
    database.run("INSERT INTO builds VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0, 0, 0, 0)", part.family,
                 origin.attempt, origin.project, origin.build, origin.commit, origin.branch, origin.change,
                 origin.is_main, origin.url, part.recorded_by, part.at);
    id = single_number(database.query("SELECT last_insert_rowid()"));
  }
  database.run(
      "UPDATE builds SET passed = passed + ?, failed = failed + ?, skipped = skipped + ?, retried = retried + ?, "
      "problems = problems + ? WHERE id = ?",
      counts.passed, counts.failed, counts.skipped, counts.retried, part.problems.size(), id);
  return id;
}

void keep_build_text(Database& database, const PackedText& text) {
  if (!text.bytes.empty())
    database.run("INSERT OR IGNORE INTO case_texts VALUES (?, CAST(? AS BLOB))", text.id, text.bytes);
}

}  // namespace

StoredPart Catalog::save_build_part(const NewBuildPart& part) {
  const BuildOrigin& origin = part.origin;
  const CaseCounts& counts = part.counts;
  const int64_t day = day_of(part.at);
  Transaction transaction(database_, Database::Access::write);
  const BuildId build = add_to_build(database_, part);
  const MachineId machine = id_of(origin.machine);
  database_.run("INSERT OR IGNORE INTO build_machines VALUES (?, ?, ?)", machine, origin.machine.name,
                Json(origin.machine.labels).dump());
  keep_build_text(database_, part.list);
  if (part.order) keep_build_text(database_, *part.order);
  database_.run("INSERT INTO build_parts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, CAST(? AS BLOB))",
                build, origin.project, origin.is_main, day, machine, part.list.id,
                part.order ? std::optional(part.order->id) : std::nullopt, counts.passed, counts.failed, counts.skipped,
                counts.retried, origin.shard, origin.job, origin.url, Json(part.problems).dump(), part.digests);
  const PartId id = single_number(database_.query("SELECT last_insert_rowid()"));
  for (const CaseDifference& test : part.differences) {
    database_.run("INSERT INTO build_cases VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, CAST(? AS BLOB))", id, test.key,
                  test.ran, test.skipped, test.failed, test.retried, test.name, test.failure.message,
                  test.failure.packed);
    if (!test.turns_build_red) continue;
    database_.run(
        "INSERT INTO red_cases VALUES (?, ?, ?, 1, ?4, ?5) "
        "ON CONFLICT DO UPDATE SET builds = builds + 1, on_main = on_main + ?4, last_build = ?5",
        origin.project, test.name, day, origin.is_main, build);
  }
  transaction.commit();
  return {build, id};
}

void Catalog::save_flakes(const std::vector<Flake>& flakes, Seconds now) {
  Transaction transaction(database_, Database::Access::write);
  for (const Flake& flake : flakes) {
    database_.run("INSERT INTO flakes VALUES (NULL, ?, ?, ?, ?)", flake.project, flake.name, flake.sign, flake.build);
    database_.run("INSERT INTO events VALUES (NULL, ?, last_insert_rowid(), ?, ?)", GrindEvent::Kind::flake_found,
                  Verdict::flaky, now);
  }
  transaction.commit();
}

void Catalog::delete_builds(const std::vector<int64_t>& builds) {
  Transaction transaction(database_, Database::Access::write);
  for (const BuildId id : builds) {
    database_.run("DELETE FROM build_cases WHERE part IN (SELECT id FROM build_parts WHERE build = ?)", id);
    database_.run("DELETE FROM build_parts WHERE build = ?", id);
    database_.run("DELETE FROM builds WHERE id = ?", id);
  }
  transaction.commit();
}

void Catalog::delete_remains_of_builds() {
  Transaction transaction(database_, Database::Access::write);
  database_.run(
      "DELETE FROM case_texts WHERE id < 0 AND id NOT IN "
      "(SELECT list FROM build_parts UNION SELECT ran_in FROM build_parts WHERE ran_in NOT NULL)");
  database_.run("DELETE FROM build_machines WHERE id NOT IN (SELECT machine FROM build_parts)");
  database_.run("DELETE FROM red_cases WHERE last_build NOT IN (SELECT id FROM builds)");
  // A flake that goes on failing is no news.
  database_.run(
      "DELETE FROM flakes WHERE build NOT IN (SELECT id FROM builds) AND (project, name) NOT IN "
      "(SELECT project, name FROM red_cases)");
  transaction.commit();
}

}  // namespace grinder
