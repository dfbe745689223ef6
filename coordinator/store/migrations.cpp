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

void migrate(Database& database) {
  const auto files = migration_files();
  const size_t version = version_of(database);
  if (version > files.size()) {
    throw std::runtime_error(fmt::format(
        "the database is from a newer grinder: it has format {}, and this one knows up to {}", version, files.size()));
  }
  // With FULL, a commit outlasts a power cut. Results are acknowledged on the strength of that.
  database.execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
  for (size_t next = version; next < files.size(); ++next) {
    Transaction transaction(database, Database::Access::write);
    database.execute(std::string(files[next].bytes));
    database.execute(fmt::format("PRAGMA user_version = {}", next + 1));
    transaction.commit();
  }
}

}  // namespace grinder
