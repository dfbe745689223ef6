#include "agent/runner/crash_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "agent/process/core_file.hpp"
#include "agent/runner/globs.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

// Most runs create nothing, and one look at the directory shows it.
Strings new_files(const CrashSearch& search, const std::string& directory, const std::string& pattern) {
  const bool own = &directory == search.directories.data();
  const bool relative = !pattern.starts_with('/');
  if (relative ? own && change_time(directory) < search.since : !own) return {};
  const std::string depth = own || !relative ? "" : "**/";
  // A directory that happens to match is not searched.
  if (depth.empty() && relative && is_directory(directory + "/" + pattern)) return {};
  Strings paths = files_matching(directory, depth + pattern).paths;
  std::erase_if(paths, [&](const std::string& path) { return change_time(path) < search.since; });
  return paths;
}

// As OpenJ9 names them unless it is told otherwise. Nothing else is ever removed, whatever a test prints.
bool is_dump_name(const std::string& name) {
  static const Pattern dump{
      R"(\A(?:core\.\d.*\.dmp|jitdump\.\d.*|Snap\.\d.*|javacore\.\d.*\.txt|heapdump\.\d.*\.phd)\z)"};
  return dump.found_in(name);
}

Strings dumps_named_in(std::string_view log, const CrashSearch& search) {
  static const Pattern message{R"(JVMDUMP0(?:10I \w+ dump written to |3[24]I .* dump using ')([^'\r\n]+))"};
  Strings paths;
  if (log.find("JVMDUMP") == std::string_view::npos) return paths;
  for (Match named = message.first_in(log); named; named = message.first_in(named.after)) {
    const std::string path =
        (named[1].starts_with('/') ? "" : search.directories.front() + "/") + std::string(trimmed(named[1]));
    if (is_dump_name(base_name(path)) && change_time(path) >= search.since) paths.push_back(path);
  }
  return paths;
}

// Another slot's crash may have replaced it since it was opened.
void remove_if_same(const Fd& file, const std::string& path) {
  struct stat opened{};
  struct stat named{};
  if (fstat(file.get(), &opened) == 0 && lstat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino)
    unlink(path.c_str());
}

}  // namespace

bool core_would_overwrite(const std::string& directory, int64_t began_at) {
  const std::string& name = machine_core_pattern().glob;
  if (name.empty() || name.starts_with('/') || name.find('*') != std::string::npos) return false;
  struct stat status{};
  const std::string path = directory + "/" + name;
  // The cores of other slots come and go, so one look must answer all of it.
  return lstat(path.c_str(), &status) == 0 && !S_ISDIR(status.st_mode) && change_time(status) < began_at;
}

std::optional<Core> take_core(const CrashSearch& search, const std::string& destination) {
  std::optional<Core> core;
  if (machine_core_pattern().glob.empty()) return core;
  for (const std::string& directory : search.directories) {
    for (const std::string& path : new_files(search, directory, machine_core_pattern().glob)) {
      try {
        const Fd file = open_file(path, O_RDONLY);
        const std::optional<CoreOrigin> origin = origin_of_core(file);
        if (!origin || (origin->session != search.supervisor && origin->parent != search.supervisor)) continue;
        remove_if_same(file, path);
        if (core || destination.empty()) continue;
        copy_file(file, destination);
        core = {destination, origin->program};
      } catch (const std::system_error&) {
        // Gone, or someone else's, or no room for a copy. The run's outcome does not depend on it.
      }
    }
  }
  return core;
}

Strings jvm_crash_files(const CrashSearch& search, std::string_view log) {
  Strings found;
  for (const std::string& directory : search.directories) {
    for (const std::string_view prefix : {"hs_err_pid", "javacore"}) {
      // A JVM names its file as it dies, which tells this run's from another slot's.
      const bool by_name =
          search.shared && &directory == search.directories.data() && log.find(prefix) != std::string::npos;
      for (std::string& path : new_files(search, directory, std::string(prefix) + "*")) {
        if (!by_name || log.find(base_name(path)) != std::string::npos) found.push_back(std::move(path));
      }
    }
  }
  // jtreg and others run the JVM in a directory of their own.
  for (const std::string_view line :
       split(log.substr(0, log.find("hs_err_pid") == std::string::npos ? 0 : log.size()), '\n')) {
    const size_t start = line.find('/');
    if (start == std::string::npos || line.find("/hs_err_pid", start) == std::string::npos) continue;
    const std::string path(trimmed(line.substr(start)));
    if (change_time(path) >= search.since && std::find(found.begin(), found.end(), path) == found.end())
      found.push_back(path);
  }
  for (std::string& path : dumps_named_in(log, search)) {
    if (base_name(path).starts_with("javacore") && std::find(found.begin(), found.end(), path) == found.end())
      found.push_back(std::move(path));
  }
  // The log may name anything, and reading a pipe would never end.
  std::erase_if(found, [](const std::string& path) { return !is_regular_file(path); });
  return found;
}

Strings openj9_dumps(const CrashSearch& search, std::string_view log) {
  Strings found = dumps_named_in(log, search);
  for (const std::string& directory : search.directories) {
    if (search.shared && &directory == search.directories.data()) continue;
    for (std::string& path : new_files(search, directory, "*.????????.??????.*")) {
      if (is_dump_name(base_name(path))) found.push_back(std::move(path));
    }
  }
  std::sort(found.begin(), found.end());
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

}  // namespace grinder
