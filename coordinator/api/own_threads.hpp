#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

namespace grinder {

// A thread for each piece of work, for work that may wait minutes on another machine. In a pool, a few such would hold
// up all the rest.
class OwnThreads {
 public:
  // False if there are too many already, or it has stopped.
  bool start(std::function<void()> action);
  // Waits for all that has started.
  void stop();

 private:
  struct Work {
    std::atomic<bool> is_done = false;
    std::jthread thread;
  };

  std::mutex mutex_;
  std::list<Work> work_;
  bool has_stopped_ = false;
};

}  // namespace grinder
