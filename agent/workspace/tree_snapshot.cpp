#include "agent/workspace/tree_snapshot.hpp"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <set>
#include <unordered_set>

#include "agent/process/file_clock.hpp"
#include "schema/base/error.hpp"

namespace grinder {
namespace {

constexpr int64_t second_in_ns = 1'000'000'000;

int64_t nanoseconds_of(const timespec& time) {
  return time.tv_sec * second_in_ns + time.tv_nsec;
}

struct stat status_at(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) throw_errno("cannot look at " + path);
  return status;
}

void copy_part(const Fd& from, off_t offset, int64_t size, const Fd& to) {
  constexpr int64_t most_at_once = 1 << 30;
  for (const off_t end = offset + size; offset < end;) {
    const ssize_t copied = sendfile(to.get(), from.get(), &offset, std::min<int64_t>(end - offset, most_at_once));
    if (copied == 0) throw std::runtime_error("a file is shorter than it was");
    if (copied < 0 && errno != EINTR) throw_errno("cannot copy a file");
  }
}

void remove_or_throw(const std::string& path) {
  if (!remove_tree(path)) throw std::runtime_error("cannot remove " + path);
}

}  // namespace

void TreeSnapshot::add(const std::string& root, const std::string& name, int64_t parent) {
  const struct stat status = status_at(root + name);
  const bool is_folder = S_ISDIR(status.st_mode);
  if (!is_folder && !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
    throw std::runtime_error(base_name(name) + " is a socket, pipe or device");
  const int64_t index = std::ssize(entries_);
  entries_.push_back({{parent, status.st_mode, status.st_uid, status.st_gid, is_folder ? 0 : status.st_size,
                       nanoseconds_of(status.st_mtim), nanoseconds_of(status.st_ctim), status.st_ino, std::ssize(name)},
                      name});
  if (!is_folder) return;
  for (const std::string& child : list_directory(root + name)) add(root, join({name, child}, "/"), index);
}

// A write shows only once the file clock has moved on.
void TreeSnapshot::await_later_time() const {
  int64_t newest = 0;
  for (const Entry& entry : entries_) newest = std::max(newest, entry.status.changed_at);
  if (!await_file_clock_past(newest)) throw std::runtime_error("the disk's clock is ahead of the machine's");
}

TreeSnapshot TreeSnapshot::of(const std::string& root) {
  TreeSnapshot snapshot;
  snapshot.add(root, "", -1);
  snapshot.await_later_time();
  return snapshot;
}

std::string TreeSnapshot::text() const {
  std::string text;
  for (const Entry& entry : entries_) {
    std::array<char, sizeof(Status)> bytes{};
    std::memcpy(bytes.data(), &entry.status, bytes.size());
    text.append(bytes.data(), bytes.size()).append(entry.name);
  }
  return text;
}

TreeSnapshot TreeSnapshot::parse(std::string_view text) {
  TreeSnapshot snapshot;
  while (text.size() >= sizeof(Status)) {
    Status status;
    std::memcpy(&status, text.data(), sizeof(Status));
    if (status.name_size < 0 || status.name_size > std::ssize(text.substr(sizeof(Status))) || status.parent < -1 ||
        status.parent >= std::ssize(snapshot.entries_))
      break;
    snapshot.entries_.push_back({status, std::string(text.substr(sizeof(Status), status.name_size))});
    text.remove_prefix(sizeof(Status) + status.name_size);
  }
  if (!text.empty() || snapshot.entries_.empty()) throw std::runtime_error("the list of files is damaged");
  return snapshot;
}

int64_t TreeSnapshot::bytes_of_files() const {
  int64_t bytes = 0;
  for (const Entry& entry : entries_) bytes += entry.status.size;
  return bytes;
}

int64_t TreeSnapshot::bytes_on_disk() const {
  constexpr int64_t block = 4096;
  int64_t bytes = 0;
  for (const Entry& entry : entries_) bytes += (entry.status.size / block + 1) * block;
  return bytes;
}

void TreeSnapshot::save_contents(const std::string& root, const Fd& contents, const Interrupt& interrupt) const {
  for (const auto& [status, name] : entries_) {
    if (interrupt.raised()) throw std::runtime_error("interrupted");
    if (S_ISLNK(status.mode)) write_all(contents.get(), std::filesystem::read_symlink(root + name).string());
    if (S_ISREG(status.mode)) copy_part(open_file(root + name, O_RDONLY | O_NOFOLLOW), 0, status.size, contents);
  }
  if (size_of(contents) != bytes_of_files()) throw std::runtime_error("the files changed while they were copied");
}

bool TreeSnapshot::restore(const std::string& root, const Fd& contents) {
  std::unordered_set<std::string_view> names;
  for (const Entry& entry : entries_) names.insert(entry.name);
  std::set<int64_t, std::greater<>> touched;  // The deepest first.
  const auto open_up = [&](int64_t folder) {
    if (folder < 0 || !touched.insert(folder).second) return;
    if (chmod((root + entries_[folder].name).c_str(), S_IRWXU) != 0) throw_errno("cannot unlock a directory");
  };

  int64_t offset = 0;
  for (int64_t index = 0; index < std::ssize(entries_); offset += entries_[index++].status.size) {
    const auto& [was, name] = entries_[index];
    const std::string path = root + name;
    struct stat now{};
    const bool exists = lstat(path.c_str(), &now) == 0;
    if (exists && now.st_ino == was.inode && nanoseconds_of(now.st_ctim) == was.changed_at) continue;
    const bool stays = exists && S_ISDIR(now.st_mode) && S_ISDIR(was.mode);
    if (!stays) {
      open_up(was.parent);
      remove_or_throw(path);
    }
    if (S_ISDIR(was.mode)) {
      make_directories(path);
      open_up(index);
      for (const std::string& child : list_directory(path)) {
        if (!names.contains(join({name, child}, "/"))) remove_or_throw(join({path, child}, "/"));
      }
    } else if (S_ISLNK(was.mode)) {
      std::filesystem::create_symlink(read_at(contents, offset, was.size), path);
    } else {
      copy_part(contents, offset, was.size, open_file(path, O_WRONLY | O_CREAT | O_EXCL));
    }
    touched.insert(index);
  }

  for (const int64_t index : touched) {
    Status& was = entries_[index].status;
    const std::string path = root + entries_[index].name;
    const timespec modified{was.modified_at / second_in_ns, was.modified_at % second_in_ns};
    const std::array times = {modified, modified};
    if (lchown(path.c_str(), was.owner, was.group) != 0 ||
        (!S_ISLNK(was.mode) && chmod(path.c_str(), was.mode & ALLPERMS) != 0) ||
        utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW) != 0)
      throw_errno("cannot put back " + path);
    const struct stat now = status_at(path);
    was.inode = now.st_ino;
    was.changed_at = nanoseconds_of(now.st_ctim);
  }
  await_later_time();
  return !touched.empty();
}

}  // namespace grinder
