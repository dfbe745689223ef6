#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "schema/base/text.hpp"

// Files by path and descriptor. Failures throw std::system_error, naming the path.
namespace grinder {

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

struct Pipe {
  Fd read;
  Fd write;
};

// Every descriptor made here closes on exec.
Fd open_file(const std::string& path, int flags, mode_t mode = 0600);
Pipe make_pipe();

// Up to `size` bytes; fewer only at the end of the file.
std::string read_up_to(const Fd& fd, size_t size);
std::string read_at(const Fd& fd, int64_t offset, size_t size);
void write_all(int fd, std::string_view bytes);
void sync_data(const Fd& fd);
void sync_directory(const std::string& path);
int64_t size_of(const Fd& fd);
// Whether the file has lost its last name.
bool is_unlinked(const Fd& fd);

// The first `limit` bytes at most.
std::string read_file(const std::string& path, size_t limit = SIZE_MAX);
std::optional<std::string> try_read_file(const std::string& path, size_t limit = SIZE_MAX);

// Readers see the old content or the new, never a part.
void replace_file(const std::string& path, std::string_view bytes, mode_t mode = 0600);
void copy_file(const Fd& from, const std::string& path);

bool path_exists(const std::string& path);
bool is_directory(const std::string& path);
bool is_regular_file(const std::string& path);
std::string absolute_path(const std::string& path);
std::string parent_of(const std::string& path);
std::string base_name(const std::string& path);
void make_directories(const std::string& path, mode_t mode = 0700);
void rename_path(const std::string& from, const std::string& to);

// The names in a directory, sorted. There are none if there is no such directory; any other failure throws.
Strings list_directory(const std::string& path);
// For what can be done without, such as the threads of a process that may be ending.
std::optional<Strings> try_list_directory(const std::string& path);

// Removes all that it can, however deep and whatever its modes. It follows no link, and enters no other file system.
// True if nothing is left.
bool remove_tree(const std::string& path);

// What is left on the file system that holds this path: 0 if it has no inodes left, and nothing if it cannot tell.
std::optional<int64_t> free_bytes(const std::string& path);
bool is_disk_full(const std::system_error& error);

// A file without a name, so that nothing is left of it however this program ends.
Fd nameless_file();

// A fresh directory whose name starts with `prefix`, removed with its content.
class TemporaryDirectory {
 public:
  explicit TemporaryDirectory(const std::string& prefix = system_prefix());
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() { remove_tree(path_); }

  const std::string& path() const { return path_; }

 private:
  static std::string system_prefix();

  std::string path_;
};

// The path of the running program.
std::string own_executable();

}  // namespace grinder
