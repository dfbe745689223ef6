#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "schema/base/clock.hpp"
#include "schema/base/text.hpp"

namespace grinder {

// What the coordinator knows of one pool just now. An instance is one job or pod, by a name that the pool made up.
struct PoolDemand {
  // Agents that its grinds could keep busy, beyond those that have joined. Jobs that the engine has accepted, but
  // whose agents have not joined, are not taken off.
  int64_t more_agents = 0;
  std::set<std::string> joined;  // The instances that are connected.
};

// What a pool shows to people.
struct PoolReport {
  int64_t jobs = 0;     // That the engine has, waiting or running.
  std::string problem;  // In the engine's words; empty if its last call worked.
};

// The coordinator, as a pool sees it. Any thread may call it. Calls throw std::runtime_error if nothing can be stored.
class PoolHost {
 public:
  virtual ~PoolHost() = default;
  virtual PoolDemand demand(const std::string& pool) = 0;
  virtual void report(const std::string& pool, const PoolReport& report) = 0;

  // An agent that joins with this token is known as that instance of that pool, so several can share a node's name.
  // It is on disk before the call returns, and so is also the record that the instance was asked for.
  virtual std::string issue_token(const std::string& pool, const std::string& instance, Seconds lifetime) = 0;
  // Makes it last for `lifetime` from now.
  virtual void renew_token(const std::string& pool, const std::string& instance, Seconds lifetime) = 0;
  // Forgets it, and disconnects its agent.
  virtual void drop_token(const std::string& pool, const std::string& instance) = 0;
  // The instances that have a token, expired or not, each with the seconds that it has left.
  virtual std::map<std::string, Seconds> tokens(const std::string& pool) = 0;
};

}  // namespace grinder
