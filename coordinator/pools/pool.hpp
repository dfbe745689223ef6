#pragma once

#include <optional>
#include <string>

#include "coordinator/pools/plan.hpp"

namespace grinder {

// Carries out one pool's plans, between the coordinator and an engine.
class Pool {
 public:
  Pool(PoolConfig config, std::string coordinator_id, PoolHost& host, Engine& engine, const Clock& clock);

  // Call it often: it asks the engine at most once a `poll`. Throws only what the host throws.
  void step();

  // Tells the host, if it is news.
  void report();

 private:
  void renew_tokens();
  void read_host();
  bool list_jobs();
  void remove(const std::vector<EngineJob>& jobs);
  bool submit_one();
  std::string problem() const;

  PoolConfig config_;
  std::string coordinator_id_;
  PoolHost& host_;
  Engine& engine_;
  const Clock& clock_;

  PoolView view_;
  PoolMemory memory_;
  Backoff listing_;
  std::optional<Seconds> next_round_;  // The first round always runs, to find jobs that have no token.
  int64_t live_jobs_ = 0;
  std::string removal_problem_;
  std::string delay_;
  PoolReport reported_;
};

}  // namespace grinder
