#include "coordinator/store/blob_store.hpp"

#include "schema/model/spec_fields.hpp"

#include <fcntl.h>
#include <sys/stat.h>

namespace grinder {

BlobStore::BlobStore(const std::string& data_directory) : directory_(data_directory + "/blobs") {
  remove_tree(directory_ + "/incoming");
  make_directories(directory_ + "/incoming");
}

void BlobStore::adopt(const std::string& path, const std::string& hash) const {
  sync_data(open_file(path, O_RDONLY));
  rename_path(path, path_of(hash));
  sync_directory(directory_);
}

bool BlobStore::claim(const std::string& hash) const {
  return utimensat(AT_FDCWD, path_of(hash).c_str(), nullptr, 0) == 0 || has(hash);
}

std::set<std::string> blobs_named_in(const Json& spec) {
  std::set<std::string> hashes;
  const auto add = [&](const Json& name) {
    if (name.text().starts_with(blob_prefix)) hashes.insert(name.text().substr(blob_prefix.size()));
  };
  add(spec["ship"]);
  add(spec["tree"]);
  for (const auto& [url, pin] : spec["pins"].members()) add(pin);
  for (const Json& variant : spec["variants"].items()) hashes.merge(blobs_named_in(variant));
  if (!spec["control"].is_null()) hashes.merge(blobs_named_in(spec["control"]));
  return hashes;
}

}  // namespace grinder
