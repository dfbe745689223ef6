#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "agent/process/file_clock.hpp"
#include "schema/base/text.hpp"

namespace grinder {

struct FileMatches {
  Strings paths;        // Sorted.
  std::string problem;  // The first place that could not be searched, and why. There may be more matches in it.
};

// The regular files that match. "**" stands for any number of directories, and a directory that matches for all
// the files in it. A relative pattern starts at `base`.
FileMatches files_matching(const std::string& base, const std::string& pattern);

// When the file or directory last changed; 0 if it does not exist.
int64_t change_time(const std::string& path);
int64_t change_time(const struct stat& status);

// Tells the files that a run wrote from those that were there before, without deleting any.
class FileSnapshot {
 public:
  // If a file changed just now, this waits for the file clock to move on, so that any later write shows.
  void add(const Strings& paths);
  bool is_unchanged(const std::string& path) const;

 private:
  std::map<std::string, int64_t> change_times_;
};

}  // namespace grinder
