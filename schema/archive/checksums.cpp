#include "schema/archive/checksums.hpp"

#include <archive.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <functional>
#include <memory>

#include "schema/base/error.hpp"

namespace grinder {
namespace {

[[noreturn]] void refuse_as_damaged(std::string_view problem) {
  throw BadInput("", "the archive is damaged: " + std::string(problem));
}

// `read` gives how much it has put in the buffer, and 0 at the end.
void read_to_end(int64_t max_bytes, const std::function<int64_t(std::string& buffer)>& read) {
  std::string buffer(1 << 17, '\0');
  for (int64_t size = 1; size > 0; max_bytes -= size) {
    if (max_bytes < 0) throw BadInput("", "the archive has too much after its end");
    size = read(buffer);
  }
}

// libarchive does not look at gzip's checksums.
void check_gzip(const Fd& file, int64_t max_bytes) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> stream(gzdopen(fcntl(file.get(), F_DUPFD_CLOEXEC, 0), "rb"),
                                                             gzclose);
  if (!stream) throw_errno("cannot read an archive");
  read_to_end(max_bytes, [&](std::string& buffer) {
    const int size = gzread(stream.get(), buffer.data(), buffer.size());
    int status = Z_OK;
    const std::string_view problem = gzerror(stream.get(), &status);
    // zlib's message starts with the number of the descriptor.
    if (status != Z_OK) refuse_as_damaged(trimmed(problem.substr(problem.rfind(':') + 1)));
    return size;
  });
}

void check_by_libarchive(const Fd& file, int64_t max_bytes) {
  const std::unique_ptr<archive, decltype(&archive_read_free)> reader(archive_read_new(), archive_read_free);
  for (const auto support : {archive_read_support_format_raw, archive_read_support_filter_bzip2,
                             archive_read_support_filter_xz, archive_read_support_filter_zstd})
    support(reader.get());
  const auto checked = [&](int64_t status) {
    const char* problem = archive_error_string(reader.get());
    if (status < 0) refuse_as_damaged(problem != nullptr ? problem : "it cannot be decompressed");
    return status;
  };
  archive_entry* entry = nullptr;
  checked(archive_read_open_fd(reader.get(), file.get(), 1 << 16));
  if (archive_filter_code(reader.get(), 0) == ARCHIVE_FILTER_NONE) return;
  checked(archive_read_next_header(reader.get(), &entry));
  read_to_end(max_bytes, [&](std::string& buffer) {
    return checked(archive_read_data(reader.get(), buffer.data(), buffer.size()));
  });
}

}  // namespace

void check_compression(const Fd& file, int64_t max_bytes) {
  const bool is_gzip = read_at(file, 0, 2) == "\x1f\x8b";
  lseek(file.get(), 0, SEEK_SET);
  is_gzip ? check_gzip(file, max_bytes) : check_by_libarchive(file, max_bytes);
}

}  // namespace grinder
