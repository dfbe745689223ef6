#pragma once

#include "coordinator/store/reader.hpp"
#include "coordinator/store/sqlite_storage.hpp"
#include "schema/base/files.hpp"

namespace grinder::sim {

// A real data directory. Making one and compiling its statements costs more than a seed, so seeds take turns on one.
class Disk {
  TemporaryDirectory directory_;

 public:
  Disk();

  // Removes every row.
  void wipe();

  SqliteStorage storage;
  Reader reader;
  Database inspector;  // Sees only what has been committed.
};

}  // namespace grinder::sim
