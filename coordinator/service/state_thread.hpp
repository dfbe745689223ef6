#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "coordinator/service/service.hpp"

namespace grinder {

// The one thread that touches the Service. Whatever queues up during one commit goes into the next, so the cost of
// syncing is shared more widely the busier it gets.
class StateThread {
 public:
  using Event = std::function<void(Service&)>;

  explicit StateThread(Service& service);
  ~StateThread() { stop(); }

  void post(Event event);
  // Returns once the event's changes are on disk. Throws what the event threw, or Unavailable.
  void call(Event event);
  // Finishes what is queued.
  void stop();

 private:
  struct Job {
    Event event;
    std::function<void(std::exception_ptr)> done;
    std::exception_ptr failure;
  };

  bool enqueue(Job job);
  void run();
  void process(std::vector<Job>& jobs);

  Service& service_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Job> queue_;
  bool stopping_ = false;
  std::string last_trouble_;
  std::thread thread_;
};

}  // namespace grinder
