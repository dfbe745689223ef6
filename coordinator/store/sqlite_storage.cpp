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
  FilesKeptSoFar kept;
  {
    Query row = database_.query(
        "SELECT g.id, COUNT(k.run), TOTAL(k.bytes), TOTAL(k.signature = ?2), TOTAL(k.signature = ?2 AND k.run < ?3) "
        "FROM grinds g LEFT JOIN kept_files k ON k.grind = g.id AND k.run <> ?3 AND k.signature <> '' "
        "WHERE g.key = ?1 AND g.last_run >= ?3 GROUP BY g.id",
        offer.grind, offer.signature, offer.run);
    if (!row.next()) return false;
    grind = row.integer();
    kept = {row.integer(), row.integer(), row.integer(), row.integer()};
  }
  const bool as_example = !offer.signature.empty() && is_worth_keeping(offer.bytes, kept);
  if (!as_example && !wants_profile(database_, grind, offer)) return false;
  database_.run("REPLACE INTO kept_files VALUES (?, ?, ?, ?, ?, ?)", grind, offer.run,
                as_example ? offer.signature : "", offer.bytes, offer.variant, offer.count);
  return true;
}

}  // namespace grinder
