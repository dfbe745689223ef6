#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "coordinator/pools/pool_config.hpp"

namespace grinder {

enum class JobState : uint8_t {
  queued,    // It has no node yet.
  starting,  // It has a node, but its agent is not running yet.
  running,
  ending,
  succeeded,
  failed,
  taken_away,  // Cancelled, pre-empted, evicted or out of time: no fault of the agent.
};

inline bool has_ended(JobState state) {
  return state >= JobState::succeeded;
}

struct EngineJob {
  std::string instance;  // Also the job's name, so that a job can be found with nothing noted after submitting it.
  std::string id;        // The engine's own. Empty if the engine does not list the job.
  JobState state = JobState::queued;
  std::string detail;  // Why it waits or why it ended, in the engine's words.
};

// One pool's jobs in a cluster engine. A call throws std::runtime_error with the engine's words.
class Engine {
 public:
  virtual ~Engine() = default;
  virtual std::vector<EngineJob> list() = 0;
  // The job may exist even if this throws.
  virtual void submit(const std::string& instance, const std::string& token) = 0;
  // Cancels it if need be, and removes whatever was made for it. A repeat is harmless.
  virtual void remove(const EngineJob& job) = 0;
};

std::string new_instance_name(const std::string& coordinator_id, const std::string& pool);
bool is_instance_of(std::string_view name, const std::string& coordinator_id, const std::string& pool);

// All but --name and --work, which are known only on the node.
Strings agent_command(const PoolConfig& pool);

}  // namespace grinder
