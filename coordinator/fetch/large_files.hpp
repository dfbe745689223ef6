#pragma once

#include "coordinator/fetch/local_repository.hpp"

// Git LFS, which keeps a small pointer in git in place of a large file.
namespace grinder {

struct LargeFilePointer {
  std::string hash;  // SHA-256
  int64_t size = 0;
};

std::optional<LargeFilePointer> parse_pointer(std::string_view text);

// Where Git LFS would ask for the files of the repository at this address, which must be on a server.
std::string large_file_server_of(const std::string& url);

struct CheckedOutTree {
  const std::string& url;
  const std::optional<LocalRepository>& local;
  const Git& mirror;
  const std::string& directory;
};

// Replaces each pointer among these paths with its file. They are kept in the mirror for the next commit. Throws
// BadInput or Unreachable if one cannot be had.
void fetch_large_files(const CheckedOutTree& tree, const std::vector<std::string_view>& paths,
                       const FetchSettings& settings);

}  // namespace grinder
