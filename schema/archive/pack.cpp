#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <memory>

#include "schema/archive/archive.hpp"
#include "schema/archive/tree_guard.hpp"
#include "schema/base/error.hpp"

namespace grinder {
namespace {

using Filter = std::function<bool(const TreeEntry&)>;

void collect(const std::string& directory, const std::string& prefix, const Filter& leaves_out,
             std::vector<TreeEntry>& entries) {
  for (const std::string& name : list_directory(directory)) {
    const TreeEntry entry{prefix + name, join({directory, name}, "/")};
    if (leaves_out && leaves_out(entry)) continue;
    struct stat status{};
    if (lstat(entry.path.c_str(), &status) != 0 && errno != ENOENT)
      throw_errno("cannot read " + shortened(entry.path, 300));
    if (S_ISDIR(status.st_mode) || S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) entries.push_back(entry);
    if (S_ISDIR(status.st_mode)) collect(entry.path, entry.name + "/", leaves_out, entries);
  }
}

// Nothing if it is no link.
std::optional<std::string> target_of(const std::string& path) {
  std::array<char, PATH_MAX> target{};
  if (readlink(path.c_str(), target.data(), target.size() - 1) >= 0) return target.data();
  if (errno != EINVAL) throw_errno("cannot read " + path);
  return std::nullopt;
}

void check(archive* writer, la_ssize_t status) {
  if (status >= ARCHIVE_WARN) return;
  const char* problem = archive_error_string(writer);
  throw std::runtime_error(std::string("cannot write an archive: ") + (problem != nullptr ? problem : "unknown error"));
}

void write_entry(archive* writer, const TreeEntry& entry, std::optional<int64_t> fixed_time) {
  struct stat status{};
  if (lstat(entry.path.c_str(), &status) != 0) throw_errno("cannot read " + entry.path);
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> header(archive_entry_new(), archive_entry_free);
  archive_entry_copy_pathname(header.get(), entry.name.c_str());
  archive_entry_set_mode(header.get(), status.st_mode & (S_IFMT | 0777));
  archive_entry_set_mtime(header.get(), fixed_time.value_or(status.st_mtim.tv_sec),
                          fixed_time ? 0 : status.st_mtim.tv_nsec);
  archive_entry_set_size(header.get(), S_ISREG(status.st_mode) ? status.st_size : 0);
  if (S_ISLNK(status.st_mode)) archive_entry_copy_symlink(header.get(), target_of(entry.path).value_or("").c_str());
  check(writer, archive_write_header(writer, header.get()));
  if (!S_ISREG(status.st_mode)) return;
  const Fd file = open_file(entry.path, O_RDONLY | O_NOFOLLOW);
  for (int64_t left = status.st_size; left > 0;) {
    const std::string chunk = read_up_to(file, std::min<int64_t>(left, 1 << 18));
    if (chunk.empty()) throw std::runtime_error(entry.path + " changed while it was being read");
    check(writer, archive_write_data(writer, chunk.data(), chunk.size()));
    left -= static_cast<int64_t>(chunk.size());
  }
}

}  // namespace

std::vector<TreeEntry> entries_under(const std::string& directory, const Filter& leaves_out) {
  std::vector<TreeEntry> entries;
  collect(directory, "", leaves_out, entries);
  return entries;
}

std::optional<std::string> link_leading_outside(const std::vector<TreeEntry>& entries) {
  TreeGuard guard;
  for (const TreeEntry& entry : entries) {
    const std::optional<std::string> target = target_of(entry.path);
    if (target && target->starts_with('/')) return entry.name;
    if (target) guard.add_link(entry.name, *target);
  }
  return guard.link_leading_outside();
}

void pack(const std::vector<TreeEntry>& entries, const std::string& archive_path, std::optional<int64_t> fixed_time) {
  const Fd output = open_file(archive_path, O_WRONLY | O_CREAT | O_TRUNC);
  const std::unique_ptr<archive, decltype(&archive_write_free)> owner(archive_write_new(), archive_write_free);
  archive* writer = owner.get();
  check(writer, archive_write_set_format_pax(writer));
  // Names are bytes: nothing may convert or normalise them.
  check(writer, archive_write_set_format_option(writer, "pax", "hdrcharset", "BINARY"));
  check(writer, archive_write_add_filter_zstd(writer));
  check(writer, archive_write_open_fd(writer, output.get()));
  for (const TreeEntry& entry : entries) write_entry(writer, entry, fixed_time);
  check(writer, archive_write_close(writer));
}

}  // namespace grinder
