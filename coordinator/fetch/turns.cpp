#include "coordinator/fetch/turns.hpp"

#include "coordinator/io/http_client.hpp"

namespace grinder {

std::shared_ptr<Turns::Queue> Turns::queue_for(const std::string& key) {
  const std::lock_guard lock(mutex_);
  std::erase_if(queues_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<Queue> queue = queues_[key].lock();
  if (!queue) queues_[key] = queue = std::make_shared<Queue>();
  return queue;
}

void Turns::take(const std::string& key, const std::function<void()>& work) {
  const Seconds arrived = steady_now();
  const std::shared_ptr<Queue> queue = queue_for(key);
  const std::lock_guard lock(queue->mutex);
  if (queue->failed_at >= arrived) throw Unreachable(queue->failure);
  try {
    work();
  } catch (const Unreachable& error) {
    queue->failed_at = steady_now();
    queue->failure = error.what();
    throw;
  }
}

}  // namespace grinder
