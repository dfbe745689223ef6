#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <memory>

#include "schema/archive/archive.hpp"
#include "schema/archive/checksums.hpp"
#include "schema/archive/tree_guard.hpp"
#include "schema/base/error.hpp"

namespace grinder {
namespace {

constexpr int64_t max_entries = 2'000'000;

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

std::string problem_of(const Archive& handle) {
  const char* problem = archive_error_string(handle.get());
  return problem != nullptr ? problem : "unknown error";
}

class Unpacker {
 public:
  // With no directory it only checks.
  Unpacker(const Fd& file, std::string directory, int64_t max_bytes, std::function<bool()> go_on)
      : directory_(std::move(directory)), max_bytes_(max_bytes), go_on_(std::move(go_on)) {
    for (const auto support :
         {archive_read_support_format_tar, archive_read_support_format_zip, archive_read_support_filter_gzip,
          archive_read_support_filter_bzip2, archive_read_support_filter_xz, archive_read_support_filter_zstd}) {
      support(reader_.get());
    }
    lseek(file.get(), 0, SEEK_SET);
    check_read(archive_read_open_fd(reader_.get(), file.get(), 1 << 16));
    archive_write_disk_set_options(writer_.get(), ARCHIVE_EXTRACT_TIME | ARCHIVE_EXTRACT_PERM | ARCHIVE_EXTRACT_SPARSE |
                                                      ARCHIVE_EXTRACT_SECURE_SYMLINKS |
                                                      ARCHIVE_EXTRACT_SECURE_NODOTDOT);
  }

  void run() {
    archive_entry* entry = nullptr;
    for (int64_t count = 1; check_read(archive_read_next_header(reader_.get(), &entry)) != ARCHIVE_EOF; ++count) {
      if (count > max_entries) throw BadInput("", "the archive has more than " + with_commas(max_entries) + " entries");
      if (!admit(entry)) continue;
      if (writes()) check_write(archive_write_header(writer_.get(), entry));
      copy_data(std::max<int64_t>(0, archive_entry_size(entry)));
    }
    guard_.check_links();
    check_write(archive_write_close(writer_.get()));
  }

 private:
  bool writes() const { return !directory_.empty(); }

  int check_read(int status) const {
    if (status < ARCHIVE_WARN) throw BadInput("", "it cannot be read as a tar or zip archive: " + problem_of(reader_));
    // libarchive offers to go on after a header whose checksum is wrong.
    if (status == ARCHIVE_RETRY) refuse_damage();
    return status;
  }

  [[noreturn]] void refuse_damage() const {
    throw BadInput("", "the archive is damaged: " + std::string(trimmed(problem_of(reader_))));
  }

  void check_write(la_ssize_t status) const {
    if (status >= ARCHIVE_OK) return;
    const std::string problem = "cannot unpack into " + directory_ + ": " + problem_of(writer_);
    if (const int error = archive_errno(writer_.get()); error > 0)
      throw std::system_error(error, std::generic_category(), problem);
    throw std::runtime_error(problem);
  }

  // Points the entry into the directory. False if it is the directory itself.
  bool admit(archive_entry* entry) {
    const char* raw_name = archive_entry_pathname(entry);
    if (raw_name == nullptr) throw BadInput("", "the archive has a name that cannot be read");
    const std::string name = guard_.admit(raw_name);
    const auto type = archive_entry_filetype(entry);
    if (const char* original = archive_entry_hardlink(entry)) {
      archive_entry_copy_hardlink(entry, (directory_ + "/" + guard_.admit(original)).c_str());
    } else if (type == AE_IFLNK) {
      const char* target = archive_entry_symlink(entry);
      guard_.add_link(name, target != nullptr ? target : "");
    } else if (type != AE_IFREG && type != AE_IFDIR) {
      throw BadInput("", "\"" + printable(name) + "\" is a device, socket or pipe");
    }
    // libarchive would change the whole program's directory to write it.
    if (directory_.size() + 1 + name.size() >= PATH_MAX)
      throw BadInput("", "\"" + printable(shortened(name, 200)) + "\" is too long a path to unpack");
    archive_entry_set_perm(entry, archive_entry_perm(entry) & 0777);
    archive_entry_copy_pathname(entry, (directory_ + "/" + name).c_str());
    return !name.empty();
  }

  // The stated size is refused at once, and the real one is counted too, since a header can lie.
  void copy_data(int64_t size) {
    const void* block = nullptr;
    size_t length = 0;
    la_int64_t offset = 0;
    while (true) {
      if (size > max_bytes_ - bytes_) {
        throw BadInput("", "the archive unpacks to more than its limit of " + with_commas(max_bytes_ >> 20) + " MiB");
      }
      if (go_on_ && !go_on_()) throw std::runtime_error("interrupted");
      const int status = check_read(archive_read_data_block(reader_.get(), &block, &length, &offset));
      if (status == ARCHIVE_EOF) break;
      // A zip file's wrong checksum is only a warning.
      if (status != ARCHIVE_OK) refuse_damage();
      size = std::max<int64_t>(size, offset + static_cast<int64_t>(length));
      if (writes()) check_write(archive_write_data_block(writer_.get(), block, length, offset));
    }
    bytes_ += size;
  }

  Archive reader_{archive_read_new(), archive_read_free};
  Archive writer_{archive_write_disk_new(), archive_write_free};
  std::string directory_;
  int64_t max_bytes_;
  std::function<bool()> go_on_;
  int64_t bytes_ = 0;
  TreeGuard guard_;
};

}  // namespace

int64_t plausible_unpacked_size(int64_t archive_bytes) {
  return std::clamp(archive_bytes * 200, int64_t{1} << 30, int64_t{64} << 30);
}

void check_archive(const Fd& archive, int64_t max_bytes) {
  Unpacker(archive, "", max_bytes, {}).run();
  constexpr int64_t usual_header_bytes = 1536;
  check_compression(archive, max_bytes + max_entries * usual_header_bytes);
}

void unpack(const Fd& archive, const std::string& directory, int64_t max_bytes, const std::function<bool()>& go_on) {
  make_directories(directory, 0777);
  // libarchive refuses a link anywhere in the path, the directory's own part included.
  Unpacker(archive, absolute_path(directory), max_bytes, go_on).run();
}

}  // namespace grinder
