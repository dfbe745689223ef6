#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "coordinator/api/api.hpp"
#include "coordinator/application/event_cursor.hpp"
#include "coordinator/retention/retention.hpp"

namespace grinder {

// Removes the logs, files and CI builds that have been kept long enough, on a thread of its own.
class Janitor {
 public:
  Janitor(Api& api, const RetentionRule& rule, Seconds keep_builds_for);
  ~Janitor();

  // There may be new events. A grind that has ended may have taken the size past its limit.
  void wake();

 private:
  void run();
  void catch_up(bool sweep_is_due);
  void sweep();

  Api& api_;
  RetentionRule rule_;
  Seconds keep_builds_for_;
  EventCursor events_{"janitor", api_.readers, api_.catalog};
  // Age is counted from here by the steady clock, so that a wall clock which jumps ahead expires nothing.
  Now started_ = SystemClock().now();
  std::mutex mutex_;
  std::condition_variable changed_;
  bool wanted_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace grinder
