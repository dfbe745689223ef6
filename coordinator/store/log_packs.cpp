#include "coordinator/store/log_packs.hpp"

#include <fcntl.h>

#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"

namespace grinder {

std::string pack_path(const std::string& data_directory, GrindId grind) {
  return data_directory + "/logs/" + std::to_string(grind) + ".pack";
}

LogPackWriter::LogPackWriter(const std::string& data_directory) : directory_(data_directory) {
  make_directories(directory_ + "/logs");
}

LogPlace LogPackWriter::append(GrindId grind, const std::string& packed_log) {
  if (packed_log.empty()) return {};
  const auto key = std::pair(grind, sha256_hex(packed_log));
  if (const auto same = recent_.find(key); same != recent_.end()) return same->second;

  Fd& pack = unsynced_[grind];
  if (!pack) pack = open_file(pack_path(directory_, grind), O_WRONLY | O_CREAT | O_APPEND);
  const int64_t offset = size_of(pack);
  has_new_file_ = has_new_file_ || offset == 0;
  write_all(pack.get(), packed_log);
  if (recent_.size() >= 4096) recent_.clear();
  return recent_[key] = {offset, static_cast<int64_t>(packed_log.size())};
}

void LogPackWriter::sync() {
  for (const auto& [grind, pack] : unsynced_) sync_data(pack);
  if (has_new_file_) sync_directory(directory_ + "/logs");
  unsynced_.clear();
  has_new_file_ = false;
}

void LogPackWriter::forget_unsynced() {
  unsynced_.clear();
  recent_.clear();
}

std::string read_packed_log(const std::string& data_directory, GrindId grind, const LogPlace& place) {
  const std::string path = pack_path(data_directory, grind);
  try {
    return decompress(read_at(open_file(path, O_RDONLY), *place.offset, *place.size), max_log_bytes);
  } catch (const BadInput& error) {
    throw std::runtime_error("a log of grind " + std::to_string(grind) + " cannot be read: " + error.what());
  }
}

}  // namespace grinder
