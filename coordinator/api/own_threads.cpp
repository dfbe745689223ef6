#include "coordinator/api/own_threads.hpp"

#include <system_error>
#include <utility>

namespace grinder {

bool OwnThreads::start(std::function<void()> action) {
  constexpr size_t most_at_once = 256;
  const std::lock_guard lock(mutex_);
  work_.remove_if([](const Work& work) { return work.is_done.load(); });
  if (has_stopped_ || work_.size() >= most_at_once) return false;
  Work& work = work_.emplace_back();
  try {
    work.thread = std::jthread([&work, action = std::move(action)]() mutable {
      std::exchange(action, nullptr)();
      work.is_done = true;
    });
  } catch (const std::system_error&) {
    work_.pop_back();
    return false;
  }
  return true;
}

void OwnThreads::stop() {
  std::list<Work> ending;
  const std::lock_guard lock(mutex_);
  has_stopped_ = true;
  ending.swap(work_);
}

}  // namespace grinder
