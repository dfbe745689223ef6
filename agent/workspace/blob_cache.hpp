#pragma once

#include <mutex>
#include <set>
#include <string>

#include "agent/workspace/coordinator_client.hpp"

namespace grinder {

// Archives from the coordinator, kept by hash. Past the cap, those used longest ago go. Threads may share it.
class BlobCache {
 public:
  BlobCache(std::string directory, int64_t max_bytes, const CoordinatorClient& coordinator);

  // Checked against its hash each time, and fetched again if it has been damaged.
  Fd open(const std::string& hash, const Interrupt& interrupt);
  // Removes all that no slot is fetching. True if there was any.
  bool clear();

 private:
  Fd fetch(const std::string& hash, const Interrupt& interrupt);
  bool evict_down_to(int64_t bytes);

  std::string directory_;
  int64_t max_bytes_;
  const CoordinatorClient& coordinator_;
  std::mutex mutex_;
  std::set<std::string> in_use_;
};

}  // namespace grinder
