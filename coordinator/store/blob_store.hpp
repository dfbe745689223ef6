#pragma once

#include <set>
#include <string>

#include "schema/base/files.hpp"
#include "schema/base/json.hpp"

namespace grinder {

// The hashes in a spec's "ship", "tree" and "pins", its variants' too.
std::set<std::string> blobs_named_in(const Json& spec);

// Archives by their SHA-256: shipped trees, checkouts, downloads and kept files. Threads may share it.
class BlobStore {
 public:
  explicit BlobStore(const std::string& data_directory);

  bool has(const std::string& hash) const { return path_exists(path_of(hash)); }
  std::string path_of(const std::string& hash) const { return directory_ + "/" + hash; }

  // Where a TemporaryDirectory for a blob in the making belongs: on the same file system, and cleared at each start.
  std::string scratch_prefix() const { return directory_ + "/incoming/"; }
  // Tells retention that it is wanted. False if it is not there.
  bool claim(const std::string& hash) const;
  // Moves the file in, durably.
  void adopt(const std::string& path, const std::string& hash) const;

 private:
  std::string directory_;
};

}  // namespace grinder
