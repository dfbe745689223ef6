#include "agent/process/bounded_log.hpp"

#include <algorithm>
#include <utility>

namespace grinder {
namespace {

void fill(std::string& buffer, size_t capacity, std::string_view& bytes) {
  const size_t count = std::min(bytes.size(), capacity - buffer.size());
  buffer += bytes.substr(0, count);
  bytes.remove_prefix(count);
}

}  // namespace

void BoundedLog::add(std::string_view bytes) {
  fill(head_, head_bytes_, bytes);
  fill(ring_, tail_bytes_, bytes);
  cut_ += static_cast<int64_t>(bytes.size());
  while (!bytes.empty()) {
    const size_t count = bytes.copy(&ring_[oldest_], tail_bytes_ - oldest_);
    oldest_ = (oldest_ + count) % tail_bytes_;
    bytes.remove_prefix(count);
  }
}

std::string BoundedLog::take() {
  if (ring_.empty()) return std::move(head_);
  const std::string note = cut_ == 0 ? "" : "\n[grinder: " + std::to_string(cut_) + " bytes cut]\n";
  head_.reserve(head_.size() + note.size() + ring_.size());
  head_.append(note).append(ring_, oldest_).append(ring_, 0, oldest_);
  ring_ = std::string();
  return std::move(head_);
}

}  // namespace grinder
