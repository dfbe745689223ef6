#pragma once

#include <list>
#include <vector>

#include "coordinator/service/service.hpp"

namespace grinder::sim {

class SimulatedAgent;

// As on TCP, messages keep their order and none is skipped; what was sent before an end closed may still arrive.
struct Connection {
  ConnectionId id = 0;
  SimulatedAgent* agent = nullptr;  // Until that end has closed.
  bool served = true;               // Until the coordinator's end has closed.
  Credential credential;
  std::list<std::string> to_coordinator;
  std::list<CoordinatorMessage> to_agent;
  Seconds stalled_until = 0;

  // A silent connection carries nothing, not even a close. Each end gives up on it in its own time.
  bool silent = false;
  Seconds agent_gives_up_at = never;
  Seconds coordinator_gives_up_at = never;

  // The results that have reached the coordinator, with their sequence numbers.
  std::vector<std::pair<int64_t, Ticket>> unacknowledged;

  static constexpr Seconds never = 1e18;
};

}  // namespace grinder::sim
