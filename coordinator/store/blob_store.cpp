#include "coordinator/store/blob_store.hpp"

#include <fcntl.h>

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

}  // namespace grinder
