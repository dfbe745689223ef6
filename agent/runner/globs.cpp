#include "agent/runner/globs.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "schema/base/clock.hpp"
#include "schema/base/files.hpp"

namespace grinder {
namespace {

constexpr int64_t second = 1'000'000'000;

class Matcher {
 public:
  explicit Matcher(const std::string& pattern) {
    for (const std::string_view part : split(pattern, '/')) {
      if (!part.empty() && part != ".") parts_.emplace_back(part);
    }
  }

  void visit(const std::string& path, size_t part) {
    if (!visited_.emplace(path, part).second) return;
    if (part == parts_.size()) return take(path);
    const std::string& wanted = parts_[part];
    const std::string prefix = path + "/";
    if (wanted.find_first_of("*?[\\") == std::string::npos) return visit(prefix + wanted, part + 1);
    if (wanted == "**") visit(path, part + 1);
    for (const std::string& name : names_in(prefix)) {
      if (wanted != "**") {
        if (name == wanted || fnmatch(wanted.c_str(), name.c_str(), FNM_PERIOD) == 0) visit(prefix + name, part + 1);
      } else if (name[0] != '.' && is_real_directory(prefix + name)) {
        visit(prefix + name, part);
      }
    }
  }

  std::set<std::string> found;
  std::string problem;

 private:
  void note(const std::system_error& error) {
    if (problem.empty()) problem = error.what();
  }

  Strings names_in(const std::string& directory) {
    try {
      return list_directory(directory);
    } catch (const std::system_error& error) {
      note(error);
      return {};
    }
  }

  // 0 if there is nothing there.
  mode_t type_of(const std::string& path, int flags) {
    struct stat status{};
    if (fstatat(AT_FDCWD, path.c_str(), &status, flags) == 0) return status.st_mode & S_IFMT;
    const int error = errno;
    if (error != ENOENT && error != ENOTDIR && error != ELOOP)
      note({error, std::generic_category(), "cannot reach " + shortened(path, 300)});
    return 0;
  }

  bool is_real_directory(const std::string& path) { return type_of(path, AT_SYMLINK_NOFOLLOW) == S_IFDIR; }

  void take(const std::string& path) {
    if (type_of(path, 0) == S_IFREG) found.insert(path);
    if (!is_real_directory(path)) return;
    const std::string prefix = path + "/";
    for (const std::string& name : names_in(path)) visit(prefix + name, parts_.size());
  }

  Strings parts_;
  std::set<std::pair<std::string, size_t>> visited_;
};

}  // namespace

FileMatches files_matching(const std::string& base, const std::string& pattern) {
  Matcher matcher(pattern);
  matcher.visit(pattern.starts_with('/') ? "" : base, 0);
  return {{matcher.found.begin(), matcher.found.end()}, matcher.problem};
}

int64_t change_time(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? change_time(status) : 0;
}

int64_t change_time(const struct stat& status) {
  return status.st_ctim.tv_sec * second + status.st_ctim.tv_nsec;
}

void FileSnapshot::add(const Strings& paths) {
  int64_t latest = 0;
  for (const std::string& path : paths) latest = std::max(latest, change_times_[path] = change_time(path));
  await_file_clock_past(latest);
}

bool FileSnapshot::is_unchanged(const std::string& path) const {
  const auto before = change_times_.find(path);
  return before != change_times_.end() && before->second == change_time(path);
}

}  // namespace grinder
