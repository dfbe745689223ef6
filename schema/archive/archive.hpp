#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "schema/base/files.hpp"

// Trees of files as archives. Content that cannot be accepted throws BadInput.
namespace grinder {

inline constexpr int64_t max_upload_bytes = int64_t{16} << 30;

struct TreeEntry {
  std::string name;  // In the archive.
  std::string path;  // On disk.
};

// Each directory, file and symbolic link under `directory`, sorted. What `leaves_out` names is not entered. Anything
// else that cannot be read throws.
std::vector<TreeEntry> entries_under(const std::string& directory,
                                     const std::function<bool(const TreeEntry&)>& leaves_out = {});

// The name of the first link that an archive of these would be refused for.
std::optional<std::string> link_leading_outside(const std::vector<TreeEntry>& entries);

// Writes a .tar.zst. Modes, links and times survive; owners do not. With `fixed_time`, every entry has that time.
void pack(const std::vector<TreeEntry>& entries, const std::string& archive_path,
          std::optional<int64_t> fixed_time = std::nullopt);

// What an archive of this size may unpack to: 200 times as much, but at least 1 GiB and at most 64 GiB.
int64_t plausible_unpacked_size(int64_t archive_bytes);

// Refuses absolute paths, "..", links that lead outside, anything written through a link, special files, a wrong
// checksum, and more than `max_bytes`. Reads tar with any usual compression, and zip.
void check_archive(const Fd& archive, int64_t max_bytes);

// With the same checks. After a refusal the directory may hold a part, but nothing was written outside it.
// `go_on` is asked between blocks; if it says no, std::runtime_error is thrown.
void unpack(const Fd& archive, const std::string& directory, int64_t max_bytes,
            const std::function<bool()>& go_on = {});

}  // namespace grinder
