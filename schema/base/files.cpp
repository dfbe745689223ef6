#include "schema/base/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "schema/base/error.hpp"

namespace grinder {

namespace fs = std::filesystem;

Fd::~Fd() {
  if (fd_ >= 0) close(fd_);
}

Fd open_file(const std::string& path, int flags, mode_t mode) {
  const int fd = TEMP_FAILURE_RETRY(open(path.c_str(), flags | O_CLOEXEC, mode));
  if (fd < 0) throw_errno("cannot open " + path);
  return Fd(fd);
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot make a pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

std::string read_up_to(const Fd& fd, size_t size) {
  std::string bytes;
  std::array<char, 65536> chunk;
  while (bytes.size() < size) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(fd.get(), chunk.data(), std::min(chunk.size(), size - bytes.size())));
    if (count < 0) throw_errno("cannot read");
    if (count == 0) break;
    bytes.append(chunk.data(), count);
  }
  return bytes;
}

std::string read_at(const Fd& fd, int64_t offset, size_t size) {
  if (lseek(fd.get(), offset, SEEK_SET) < 0) throw_errno("cannot seek");
  return read_up_to(fd, size);
}

void write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (count < 0) throw_errno("cannot write");
    bytes.remove_prefix(count);
  }
}

void sync_data(const Fd& fd) {
  if (fdatasync(fd.get()) != 0) throw_errno("cannot sync");
}

void sync_directory(const std::string& path) {
  if (fsync(open_file(path, O_RDONLY | O_DIRECTORY).get()) != 0) throw_errno("cannot sync " + path);
}

int64_t size_of(const Fd& fd) {
  struct stat status{};
  if (fstat(fd.get(), &status) != 0) throw_errno("cannot stat");
  return status.st_size;
}

bool is_unlinked(const Fd& fd) {
  struct stat status{};
  return fstat(fd.get(), &status) != 0 || status.st_nlink == 0;
}

std::string read_file(const std::string& path, size_t limit) {
  const Fd fd = open_file(path, O_RDONLY);
  try {
    return read_up_to(fd, limit);
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), "cannot read " + path);
  }
}

std::optional<std::string> try_read_file(const std::string& path, size_t limit) {
  try {
    return read_file(path, limit);
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

void replace_file(const std::string& path, std::string_view bytes, mode_t mode) {
  const std::string partial = path + ".partial";
  const Fd fd = open_file(partial, O_WRONLY | O_CREAT | O_TRUNC, mode);
  try {
    write_all(fd.get(), bytes);
    sync_data(fd);
  } catch (const std::system_error& error) {
    unlink(partial.c_str());
    throw std::system_error(error.code(), "cannot write " + path);
  }
  rename_path(partial, path);
}

void copy_file(const Fd& from, const std::string& path) {
  const Fd to = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
  for (std::string chunk = read_at(from, 0, 1 << 20); !chunk.empty(); chunk = read_up_to(from, 1 << 20))
    write_all(to.get(), chunk);
}

bool path_exists(const std::string& path) {
  return access(path.c_str(), F_OK) == 0;
}

bool is_directory(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool is_regular_file(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

std::string absolute_path(const std::string& path) {
  std::string whole = fs::weakly_canonical(fs::absolute(path)).string();
  if (whole.size() > 1 && whole.back() == '/') whole.pop_back();
  return whole;
}

std::string parent_of(const std::string& path) {
  return fs::path(path).parent_path().string();
}

std::string base_name(const std::string& path) {
  return fs::path(path).filename().string();
}

void make_directories(const std::string& path, mode_t mode) {
  if (path.empty() || is_directory(path)) return;
  if (parent_of(path) != path) make_directories(parent_of(path), mode);
  if (mkdir(path.c_str(), mode) != 0 && (errno != EEXIST || !is_directory(path))) throw_errno("cannot create " + path);
}

void rename_path(const std::string& from, const std::string& to) {
  if (rename(from.c_str(), to.c_str()) != 0) throw_errno("cannot move " + from + " to " + to);
}

Strings list_directory(const std::string& path) {
  Strings names;
  std::error_code error;
  for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator(); entry.increment(error)) {
    names.push_back(entry->path().filename().string());
  }
  if (error && error != std::errc::no_such_file_or_directory && error != std::errc::not_a_directory)
    throw std::system_error(error, "cannot list " + shortened(path, 300));
  std::sort(names.begin(), names.end());
  return names;
}

std::optional<Strings> try_list_directory(const std::string& path) {
  try {
    return list_directory(path);
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

std::optional<int64_t> free_bytes(const std::string& path) {
  struct statvfs disk{};
  if (statvfs(path.c_str(), &disk) != 0 || disk.f_blocks == 0) return std::nullopt;
  const bool has_inodes = disk.f_files == 0 || disk.f_favail > 0;
  return static_cast<int64_t>(has_inodes ? disk.f_bavail * disk.f_frsize : 0);
}

bool is_disk_full(const std::system_error& error) {
  return error.code().value() == ENOSPC || error.code().value() == EDQUOT;
}

Fd nameless_file() {
  const TemporaryDirectory scratch;
  return open_file(scratch.path() + "/file", O_RDWR | O_CREAT);
}

TemporaryDirectory::TemporaryDirectory(const std::string& prefix) : path_(prefix + "XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw_errno("cannot create " + path_);
}

std::string TemporaryDirectory::system_prefix() {
  return absolute_path(fs::temp_directory_path().string()) + "/grinder-";
}

std::string own_executable() {
  return fs::read_symlink("/proc/self/exe").string();
}

}  // namespace grinder
