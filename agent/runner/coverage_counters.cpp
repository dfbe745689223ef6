#include "agent/runner/coverage_counters.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "agent/runner/globs.hpp"

namespace grinder {
namespace {

// A FIFO is made anew, since reading it is what would block.
void copy_counters(const std::string& from, const std::string& to) {
  struct stat status{};
  if (stat(from.c_str(), &status) != 0) return;
  make_directories(parent_of(to));
  if (S_ISFIFO(status.st_mode)) mkfifo(to.c_str(), 0600);
  const Fd source(S_ISREG(status.st_mode) ? open(from.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1);
  if (source) copy_file(source, to);
}

}  // namespace

std::optional<CoverageCounters::Places> CoverageCounters::places_for(const Environment& environment,
                                                                     const std::string& tools_directory,
                                                                     const std::string& run_directory) {
  const auto prefix = environment.find("GCOV_PREFIX");
  if (prefix == environment.end() || parent_of(prefix->second) != tools_directory) return std::nullopt;
  // Without a prefix, what is left after stripping is a relative path.
  const auto strip = environment.find("GCOV_PREFIX_STRIP");
  const bool strips = strip != environment.end() && to_integer(strip->second).value_or(0) > 0;
  return Places{prefix->second, strips ? run_directory : ""};
}

bool CoverageCounters::any_known() const {
  const std::lock_guard lock(mutex_);
  return !known_.empty();
}

Strings CoverageCounters::copy_known(const Places& places) const {
  std::unique_lock lock(mutex_);
  Strings paths(known_.begin(), known_.end());
  lock.unlock();
  for (const std::string& path : paths) copy_counters(places.original + path, places.own + path);
  return paths;
}

bool CoverageCounters::learn(const Places& places, const Strings& copied) {
  bool lacked_one = false;
  for (const std::string& written : files_matching(places.own, "**/*.gcda").paths) {
    const std::string path = written.substr(places.own.size());
    if (std::binary_search(copied.begin(), copied.end(), path) || !path_exists(places.original + path)) continue;
    const std::lock_guard lock(mutex_);
    known_.insert(path);
    lacked_one = true;
  }
  return lacked_one;
}

}  // namespace grinder
