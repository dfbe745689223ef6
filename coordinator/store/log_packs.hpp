#pragma once

#include <map>
#include <optional>
#include <string>

#include "coordinator/scheduling/records.hpp"
#include "schema/base/files.hpp"

// Logs live outside the database, compressed, in one append-only file per grind. A file per log would cost two syncs
// and a disk block for each failure; a pack costs one sync per commit, however many fail.
namespace grinder {

struct LogPlace {
  std::optional<int64_t> offset;
  std::optional<int64_t> size;
};

class LogPackWriter {
 public:
  explicit LogPackWriter(const std::string& data_directory);

  // A log that was appended lately is not stored again. No log has no place.
  LogPlace append(GrindId grind, const std::string& packed_log);
  // Call before committing the rows that point into the packs. A crash in between leaves only unused bytes.
  void sync();
  void forget_unsynced();

 private:
  std::string directory_;
  std::map<GrindId, Fd> unsynced_;
  bool has_new_file_ = false;
  std::map<std::pair<GrindId, std::string>, LogPlace> recent_;
};

std::string pack_path(const std::string& data_directory, GrindId grind);
std::string read_packed_log(const std::string& data_directory, GrindId grind, const LogPlace& place);

}  // namespace grinder
