#include "tests/simulation/disk.hpp"

namespace grinder::sim {
namespace {

// In memory if the machine allows it, since thousands of commits are synced.
std::string data_prefix() {
  return is_directory("/dev/shm") ? "/dev/shm/grinder-simulation-" : "/tmp/grinder-simulation-";
}

// Each commit writes a page of most tables, and here those hold a few rows.
std::string with_small_pages(const std::string& directory) {
  Database(database_path(directory), Database::Access::write).execute("PRAGMA page_size = 1024; VACUUM");
  return directory;
}

}  // namespace

Disk::Disk()
    : directory_(data_prefix()),
      storage(with_small_pages(directory_.path())),
      reader(directory_.path()),
      inspector(database_path(directory_.path()), Database::Access::write) {}

void Disk::wipe() {
  Strings tables;
  for (Query row = inspector.query("SELECT name FROM sqlite_schema WHERE type = 'table'"); row.next();)
    tables.push_back(row.text());
  Transaction transaction(inspector, Database::Access::write);
  for (const std::string& table : tables) inspector.run("DELETE FROM " + table);
  transaction.commit();
}

}  // namespace grinder::sim
