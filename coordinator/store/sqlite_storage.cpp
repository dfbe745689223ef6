#include "coordinator/store/sqlite_storage.hpp"

#include "coordinator/retention/file_caps.hpp"
#include "coordinator/store/backup.hpp"
#include "coordinator/store/event_rows.hpp"
#include "coordinator/store/measure_rows.hpp"
#include "coordinator/store/migrations.hpp"
#include "coordinator/store/result_rows.hpp"
#include "coordinator/store/state_rows.hpp"

namespace grinder {

std::string database_path(const std::string& data_directory) {
  return data_directory + "/grinder.db";
}

namespace {

// Closing a writing connection would fold the write-ahead log into the database, so a reading one looks first.
std::string path_unless_newer(const std::string& path) {
  if (path_exists(path + "-wal")) {
    Database reading(path, Database::Access::read);
    check_not_newer(reading);
  }
  return path;
}

// Counting stops where the limit for a grind is reached, so that the cost does not grow with its groups.
FilesKeptSoFar files_kept(Database& database, GrindId grind, const FileOffer& offer) {
  Query row = database.query(
      "SELECT * FROM (SELECT COUNT(*), TOTAL(bytes) FROM (SELECT bytes FROM kept_files INDEXED BY kept_files_by_group "
      "WHERE grind = ?1 AND signature > '' AND run <> ?3 LIMIT ?4)), (SELECT COUNT(*), TOTAL(run < ?3) "
      "FROM kept_files INDEXED BY kept_files_by_group WHERE grind = ?1 AND signature = ?2 AND run <> ?3)",
      grind, offer.signature, offer.run, most_runs_with_files);
  row.next();
  return {row.integer(), row.integer(), row.integer(), row.integer()};
}

}  // namespace

SqliteStorage::SqliteStorage(const std::string& data_directory)
    : database_(path_unless_newer(database_path(data_directory)), Database::Access::write), logs_(data_directory) {
  migrate(database_);
  unpack_backup(database_, data_directory);
}

SavedState SqliteStorage::load() {
  return load_state(database_);
}

void SqliteStorage::commit(const Changes& changes) {
  try {
    Transaction transaction(database_, Database::Access::write);
    EventWriter events(database_, changes);
    write_state(database_, changes);
    write_results(database_, logs_, changes);
    write_cases(database_, case_lists_, changes.runs);
    events.write();
    logs_.sync();
    transaction.commit();
  } catch (...) {
    logs_.forget_unsynced();
    throw;
  }
}

std::optional<EarlierSubmission> SqliteStorage::find_submission(const std::string& idempotency_key) {
  Query row = database_.query("SELECT id, request_hash FROM grinds WHERE idempotency_key = ?", idempotency_key);
  if (!row.next()) return std::nullopt;
  return EarlierSubmission{row.integer(), row.text()};
}

bool SqliteStorage::reserve_files(const FileOffer& offer) {
  GrindId grind = 0;
  if (Query row = database_.query("SELECT id FROM grinds WHERE key = ? AND last_run >= ?", offer.grind, offer.run);
      row.next())
    grind = row.integer();
  if (grind == 0) return false;
  const FilesKeptSoFar kept = offer.signature.empty() ? FilesKeptSoFar() : files_kept(database_, grind, offer);
  const bool as_example = !offer.signature.empty() && is_worth_keeping(offer.bytes, kept);
  if (!as_example && !wants_profile(database_, grind, offer)) return false;
  database_.run("REPLACE INTO kept_files VALUES (?, ?, ?, ?, ?, ?)", grind, offer.run,
                as_example ? offer.signature : "", offer.bytes, offer.variant, offer.count);
  return true;
}

}  // namespace grinder
