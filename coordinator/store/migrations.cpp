#include "coordinator/store/migrations.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "schema/base/embedded.hpp"

namespace grinder {

std::span<const EmbeddedFile> migration_files();

namespace {

size_t version_of(Database& database) {
  Query row = database.query("PRAGMA user_version");
  return row.next() ? row.integer() : 0;
}

}  // namespace

void check_not_newer(Database& database) {
  const size_t version = version_of(database);
  if (version <= migration_files().size()) return;
  throw std::runtime_error(
      fmt::format("the database is from a newer grinder: it has format {}, and this one knows up to {}", version,
                  migration_files().size()));
}

void migrate(Database& database) {
  check_not_newer(database);
  const auto files = migration_files();
  const size_t version = version_of(database);
  // With FULL, a commit outlasts a power cut. Results are acknowledged on the strength of that.
  database.execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
  // In a large fleet a commit touches more pages than the defaults allow for, and the next one touches the same ones.
  database.execute("PRAGMA cache_size = -24000; PRAGMA wal_autocheckpoint = 4000");
  if (version == files.size()) return;
  Transaction transaction(database, Database::Access::write);
  for (const EmbeddedFile& file : files.subspan(version)) database.execute(std::string(file.bytes));
  database.execute(fmt::format("PRAGMA user_version = {}", files.size()));
  transaction.commit();
}

}  // namespace grinder
