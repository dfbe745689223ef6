#pragma once

#include <string>

#include "coordinator/store/sqlite.hpp"

// A backup is the database, with the logs and blobs in one more table. Any SQLite tool can open it.
namespace grinder {

// While the coordinator serves. Nothing may remove logs or blobs meanwhile.
void write_backup(const std::string& data_directory, const std::string& path);

// Puts a backup in the place of the directory's database, which must not exist. Throws BadInput.
void place_backup(const std::string& path, const std::string& data_directory);

// If the database is a backup, moves its files out into the directory. Interrupted, it starts again the next time.
void unpack_backup(Database& database, const std::string& data_directory);

}  // namespace grinder
