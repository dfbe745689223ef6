#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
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

// The first `limit` bytes at most.
std::string read_file(const std::string& path, size_t limit = SIZE_MAX);
std::optional<std::string> try_read_file(const std::string& path, size_t limit = SIZE_MAX);

// Readers see the old content or the new, never a part.
void replace_file(const std::string& path, std::string_view bytes, mode_t mode = 0600);
void copy_file(const Fd& from, const std::string& path);

bool path_exists(const std::string& path);
bool is_directory(const std::string& path);
std::string absolute_path(const std::string& path);
std::string parent_of(const std::string& path);
std::string base_name(const std::string& path);
void make_directories(const std::string& path, mode_t mode = 0700);
void rename_path(const std::string& from, const std::string& to);

// The names in a directory, sorted; none if it cannot be read.
Strings list_directory(const std::string& path);

// Removes all that it can, read-only directories too, and follows no link. True if nothing is left.
bool remove_tree(const std::string& path);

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
