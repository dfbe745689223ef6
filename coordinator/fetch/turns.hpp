#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "schema/base/clock.hpp"

namespace grinder {

// Lets one thread at a time work on a key, such as a repository's address. Nobody waits for another key. If a server
// gives no answer, those who were waiting to ask it share that failure, and do not each wait as long again.
class Turns {
 public:
  void take(const std::string& key, const std::function<void()>& work);

 private:
  struct Queue {
    std::mutex mutex;
    Seconds failed_at = -1;
    std::string failure;
  };

  std::shared_ptr<Queue> queue_for(const std::string& key);

  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<Queue>> queues_;
};

}  // namespace grinder
