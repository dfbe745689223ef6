#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "schema/base/text.hpp"

// What a crash leaves in the directories of a run.
namespace grinder {

struct CrashSearch {
  Strings directories;   // The run's own first, then its private ones that are not empty.
  int64_t since = 0;     // By the file clock.
  pid_t supervisor = 0;  // Its session is the run's.
  bool shared = false;   // Other slots write to the first directory too.
};

struct Core {
  std::string path;
  std::string program;
};

// Whether a core would replace a file that was there before this time, by the file clock.
bool core_would_overwrite(const std::string& directory, int64_t began_at);

// Removes the cores of this run's processes, and no others. If `destination` is given, the first is copied there.
std::optional<Core> take_core(const CrashSearch& search, const std::string& destination);

// The hs_err and javacore files that this run wrote.
Strings jvm_crash_files(const CrashSearch& search, std::string_view log);

// The dumps that OpenJ9 wrote in this run: those that its console names, wherever they are, and any others in
// directories that no other slot writes to.
Strings openj9_dumps(const CrashSearch& search, std::string_view log);

}  // namespace grinder
