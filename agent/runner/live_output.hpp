#pragma once

#include <algorithm>
#include <mutex>
#include <string>
#include <string_view>

#include "schema/model/messages.hpp"

namespace grinder {

// The end of what a slot's run has printed so far, for anyone who asks while it runs. Threads may share it.
class LiveOutput {
 public:
  void clear() {
    const std::lock_guard lock(mutex_);
    tail_ = std::string();
    dropped_ = 0;
  }

  void add(std::string_view bytes) {
    const std::lock_guard lock(mutex_);
    tail_ += bytes;
    if (tail_.size() < 2 * live_output_bytes) return;
    dropped_ += static_cast<int64_t>(tail_.size() - live_output_bytes);
    tail_.erase(0, tail_.size() - live_output_bytes);
  }

  Output answer(const Peek& peek) {
    const std::lock_guard lock(mutex_);
    const int64_t end = dropped_ + std::ssize(tail_);
    const int64_t offset =
        std::clamp(peek.offset, std::max(dropped_, end - static_cast<int64_t>(live_output_bytes)), end);
    return {peek.request, true, offset, tail_.substr(offset - dropped_)};
  }

 private:
  std::mutex mutex_;
  std::string tail_;
  int64_t dropped_ = 0;
};

}  // namespace grinder
