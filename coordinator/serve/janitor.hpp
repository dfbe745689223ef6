#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "coordinator/analysis/retention.hpp"
#include "coordinator/api/api.hpp"

namespace grinder {

// Removes the logs and files that have been kept long enough, on a thread of its own.
class Janitor {
 public:
  Janitor(Api& api, const RetentionRule& rule);
  ~Janitor();

  // Something has been added, so the size may be past its limit.
  void wake();

 private:
  void run();
  void sweep();

  Api& api_;
  RetentionRule rule_;
  // Age is counted from here by the steady clock, so that a wall clock which jumps ahead expires nothing.
  Now started_ = SystemClock().now();
  std::mutex mutex_;
  std::condition_variable changed_;
  bool wanted_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace grinder
