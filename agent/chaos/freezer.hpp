#pragma once

#include <sys/types.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "agent/chaos/luck.hpp"
#include "schema/base/clock.hpp"

namespace grinder {

// Until it is stopped, it holds a thread, a process or all that is under a supervisor, now and then, at whatever
// instruction they have come to. It touches nothing but that supervisor's descendants.
class Freezer {
 public:
  Freezer(pid_t supervisor, Luck luck);
  ~Freezer() { stop(); }

  // Lets go of whatever it holds.
  void stop();

  Seconds taken() const { return taken_; }
  // These are for after it has stopped.
  Seconds longest() const { return longest_; }
  bool was_refused() const { return was_refused_ && longest_ == 0; }
  std::string description() const;

 private:
  enum class Scope : uint8_t { thread, process, run };

  void keep_freezing();
  void freeze(const std::vector<pid_t>& processes, Seconds length);
  // False if it was stopped first.
  bool wait(Seconds length);

  pid_t supervisor_;
  Luck luck_;
  Scope scope_;
  Seconds length_;
  std::atomic<Seconds> taken_ = 0;
  Seconds longest_ = 0;
  int count_ = 0;
  bool was_refused_ = false;
  std::mutex mutex_;
  std::condition_variable stopped_;
  bool is_stopped_ = false;
  std::thread thread_;
};

}  // namespace grinder
