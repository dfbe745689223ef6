#include "coordinator/store/backup.hpp"

#include <fcntl.h>

#include "coordinator/store/migrations.hpp"
#include "coordinator/store/sqlite_storage.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/base/files.hpp"

namespace grinder {
namespace {

constexpr size_t part_bytes = 4 << 20;

bool is_backup(Database& database) {
  return database.query("SELECT 1 FROM sqlite_schema WHERE name = 'backup_files'").next();
}

void add_file(Database& backup, const std::string& data_directory, const std::string& name) {
  const Fd file = open_file(data_directory + "/" + name, O_RDONLY);
  for (int64_t part = 0;; ++part) {
    const std::string bytes = read_up_to(file, part_bytes);
    backup.run("INSERT INTO backup_files VALUES (?, ?, CAST(? AS BLOB), ?)", name, part, bytes, sha256_hex(bytes));
    if (bytes.size() < part_bytes) return;
  }
}

// SQLite's own check does not see a byte that has changed inside a value.
void check_files(Database& backup) {
  for (Query row = backup.query("SELECT name, bytes, sha256 FROM backup_files"); row.next();) {
    const std::string name = row.text();
    const auto parts = split(name, '/');
    if (parts.size() != 2 || (parts[0] != "logs" && parts[0] != "blobs") || parts[1].empty() ||
        parts[1].starts_with('.'))
      throw BadInput("", "the backup holds a file that is not grinder's: " + name);
    const std::string hash = sha256_hex(row.text());
    if (hash != row.text()) throw BadInput("", "the backup is damaged, in " + name);
  }
}

void check_backup(const std::string& path) {
  try {
    Database backup(path, Database::Access::read);
    if (!is_backup(backup)) throw std::runtime_error("it is a database, but not from grinder backup");
    check_not_newer(backup);
    Query verdict = backup.query("PRAGMA integrity_check(1)");
    if (!verdict.next() || verdict.text() != "ok") throw std::runtime_error("it is damaged");
    check_files(backup);
  } catch (const std::runtime_error& error) {
    throw BadInput(path, error.what());
  }
}

}  // namespace

// The database comes first. Packs only grow and blobs never change, so they then hold all that it refers to.
void write_backup(const std::string& data_directory, const std::string& path) {
  Database(database_path(data_directory), Database::Access::read).run("VACUUM INTO ?", path);
  Database backup(path, Database::Access::write);
  backup.execute(
      "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; "
      "CREATE TABLE backup_files (name TEXT NOT NULL, part INTEGER NOT NULL, bytes BLOB NOT NULL, sha256 TEXT)");
  for (const std::string folder : {"logs", "blobs"}) {
    for (const std::string& name : list_directory(join({data_directory, folder}, "/"))) {
      if (name != "incoming") add_file(backup, data_directory, join({folder, name}, "/"));
    }
  }
}

void place_backup(const std::string& path, const std::string& data_directory) {
  const std::string destination = database_path(data_directory);
  for (const char* ending : {"", "-wal"}) {
    if (path_exists(destination + ending))
      throw BadInput("--data", data_directory + " has a database already; restore into a new directory");
  }
  check_backup(path);
  const Fd from = open_file(path, O_RDONLY);
  const Fd to = open_file(destination + ".new", O_WRONLY | O_CREAT | O_TRUNC);
  for (std::string bytes = read_up_to(from, part_bytes); !bytes.empty(); bytes = read_up_to(from, part_bytes))
    write_all(to.get(), bytes);
  sync_data(to);
  rename_path(destination + ".new", destination);
  sync_directory(data_directory);
}

void unpack_backup(Database& database, const std::string& data_directory) {
  if (!is_backup(database)) return;
  check_files(database);
  for (const char* folder : {"/logs", "/blobs"}) make_directories(data_directory + folder);
  for (Query row = database.query("SELECT name, part, bytes FROM backup_files ORDER BY rowid"); row.next();) {
    const std::string name = row.text();
    const Fd file =
        open_file(join({data_directory, name}, "/"), O_WRONLY | O_CREAT | (row.integer() == 0 ? O_TRUNC : O_APPEND));
    write_all(file.get(), row.text());
    sync_data(file);
  }
  for (const char* folder : {"/logs", "/blobs"}) sync_directory(data_directory + folder);
  Transaction transaction(database, Database::Access::write);
  // The token files are not in a backup, and new ones will take these names. Those who hold the old stay let in.
  database.execute(
      "UPDATE tokens SET name = name || '-' || substr(hash, 1, 6) WHERE name IN ('admin', 'agent'); DROP TABLE "
      "backup_files");
  transaction.commit();
  database.execute("VACUUM");
}

}  // namespace grinder
