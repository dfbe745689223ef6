// std::filesystem::remove_all needs a descriptor for each level, and stops at the first thing that will not go.
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>
#include <tuple>
#include <vector>

#include "schema/base/files.hpp"

namespace grinder {
namespace {

// A directory on the way down.
struct OpenedLevel {
  ino_t inode = 0;
  Strings directories;  // Those that are left. The last is being emptied.
};

// Gives the names of what is left, which are directories unless they cannot be removed.
Strings unlink_files_in(const Fd& directory) {
  Strings left;
  const int copy = fcntl(directory.get(), F_DUPFD_CLOEXEC, 0);
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(fdopendir(copy), closedir);
  if (!listing && copy >= 0) close(copy);
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != ".." && unlinkat(directory.get(), entry->d_name, 0) != 0) left.emplace_back(name);
  }
  return left;
}

// Opens a directory and makes it writable. Gives nothing for anything else, or for one on another device.
Fd unlock_directory(int parent, const std::string& name, dev_t device, struct stat& status) {
  if (fstatat(parent, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return {};
  if (!S_ISDIR(status.st_mode) || status.st_dev != device) return {};
  if ((status.st_mode & S_IRWXU) != S_IRWXU) std::ignore = fchmodat(parent, name.c_str(), S_IRWXU, AT_SYMLINK_NOFOLLOW);
  return Fd(openat(parent, name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

void empty_directory(const std::string& path, dev_t device) {
  struct stat status{};
  Fd here = unlock_directory(AT_FDCWD, path, device, status);
  if (!here) return;
  std::vector<OpenedLevel> levels = {{status.st_ino, unlink_files_in(here)}};
  while (levels.size() > 1 || !levels.back().directories.empty()) {
    if (levels.back().directories.empty()) {
      levels.pop_back();
      here = Fd(openat(here.get(), "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
      // If the directory was moved meanwhile, this is no longer the tree that is to go.
      if (fstat(here.get(), &status) != 0 || status.st_ino != levels.back().inode) return;
    } else if (Fd below = unlock_directory(here.get(), levels.back().directories.back(), device, status)) {
      here = std::move(below);
      levels.push_back({status.st_ino, unlink_files_in(here)});
      continue;
    }
    unlinkat(here.get(), levels.back().directories.back().c_str(), AT_REMOVEDIR);
    levels.back().directories.pop_back();
  }
}

}  // namespace

bool remove_tree(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return errno == ENOENT || errno == ENOTDIR;
  if (!S_ISDIR(status.st_mode)) return unlink(path.c_str()) == 0;
  // Some file systems skip entries of a directory that shrinks while it is read.
  for (int round = 0; round < 3; ++round) {
    if (rmdir(path.c_str()) == 0) return true;
    // What is mounted here is not ours to empty.
    if (errno == EBUSY) return false;
    empty_directory(path, status.st_dev);
  }
  return rmdir(path.c_str()) == 0;
}

}  // namespace grinder
