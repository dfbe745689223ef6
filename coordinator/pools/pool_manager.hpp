#pragma once

#include <string>
#include <thread>
#include <vector>

#include "coordinator/pools/pool_config.hpp"
#include "coordinator/pools/pool_host.hpp"

namespace grinder {

// Runs each pool on a thread of its own, so that a slow engine holds up no other.
class PoolManager {
 public:
  // `coordinator_url` is the default for a pool's `server`. `coordinator_id` goes into the names of jobs, and must
  // outlast a restart.
  PoolManager(std::vector<PoolConfig> pools, PoolHost& host, const std::string& coordinator_url,
              const std::string& coordinator_id);
  // Leaves the jobs for the next coordinator to adopt.
  ~PoolManager();

 private:
  std::vector<std::jthread> threads_;
};

}  // namespace grinder
