#include "agent/workspace/blob_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <tuple>

#include "schema/base/bytes.hpp"
#include "schema/base/log.hpp"

namespace grinder {

BlobCache::BlobCache(std::string directory, int64_t max_bytes, const CoordinatorClient& coordinator)
    : directory_(std::move(directory)), max_bytes_(max_bytes), coordinator_(coordinator) {
  for (const std::string& name : try_list_directory(directory_).value_or(Strings())) {
    if (!is_sha256_hex(name)) remove_tree(directory_ + "/" + name);
  }
}

bool BlobCache::clear() {
  const std::lock_guard lock(mutex_);
  return evict_down_to(0);
}

Fd BlobCache::open(const std::string& hash, const Interrupt& interrupt) {
  const auto claim = [&] {
    const std::lock_guard lock(mutex_);
    return in_use_.insert(hash).second;
  };
  while (!claim()) interrupt.pause(0.02);
  const auto release = [&](void*) {
    const std::lock_guard lock(mutex_);
    in_use_.erase(hash);
    evict_down_to(max_bytes_);
  };
  const std::unique_ptr<void, decltype(release)> claimed(this, release);
  // The descriptor stays good even if the file is evicted at once, as one larger than the cap is.
  return fetch(hash, interrupt);
}

Fd BlobCache::fetch(const std::string& hash, const Interrupt& interrupt) {
  const std::string path = directory_ + "/" + hash;
  const bool cached = path_exists(path);
  if (!cached || sha256_of_file(path) != hash) {
    if (cached) log::warn(path + " is damaged; fetching it again");
    remove_tree(path);
    const std::string part = path + ".part";
    try {
      coordinator_.download_blob(hash, part, interrupt);
      if (sha256_of_file(part) != hash)
        throw std::runtime_error("the coordinator's copy of sha256:" + hash + " is damaged");
    } catch (...) {
      remove_tree(part);
      throw;
    }
    rename_path(part, path);
  }
  Fd file = open_file(path, O_RDONLY);
  futimens(file.get(), nullptr);
  return file;
}

bool BlobCache::evict_down_to(int64_t bytes) {
  std::vector<std::tuple<time_t, long, int64_t, std::string>> files;
  int64_t total = 0;
  for (const std::string& name : try_list_directory(directory_).value_or(Strings())) {
    struct stat status{};
    if (stat((directory_ + "/" + name).c_str(), &status) != 0) continue;
    total += status.st_size;
    if (!in_use_.contains(name.substr(0, name.find('.'))))
      files.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_size, name);
  }
  std::sort(files.begin(), files.end());
  const int64_t before = total;
  for (const auto& [seconds, nanoseconds, size, name] : files) {
    if (total > bytes && remove_tree(directory_ + "/" + name)) total -= size;
  }
  return total < before;
}

}  // namespace grinder
