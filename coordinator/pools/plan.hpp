#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/pools/engine.hpp"
#include "coordinator/pools/pool_host.hpp"

// What a pool should do next. No I/O and no clock.
//
// A token is stored before its job is submitted and dropped after the job is removed, and the job is named after it.
// So the tokens and the engine's list say all that matters, and a restart is a round like any other.
namespace grinder {

inline constexpr Seconds token_lifetime = 900;
// How long a submission whose outcome is unknown keeps its place, in case it is still on its way to the engine.
inline constexpr Seconds submission_grace = 5;
// How long a queued job outlasts the demand for it, so that the next grind can have its place in the queue.
inline constexpr Seconds surplus_grace = 3;
// An agent that fails sooner than this after joining counts as one that could not start.
inline constexpr Seconds proving_time = 30;
// A job that waits longer than this shows why.
inline constexpr Seconds quiet_wait = 5;
inline constexpr int64_t most_submissions_a_round = 20;

// A failure that is tried again after 5 seconds, then twice as long each time, up to 5 minutes.
struct Backoff {
  int failures = 0;
  Seconds retry_at = 0;
  std::string reason;

  // Failures during one wait count as one.
  void fail(Seconds now, std::string why);
};

struct InstanceMemory {
  Seconds known_since = 0;
  bool adopted = false;  // From before a restart, so it may have joined unseen.
  bool listed = false;
  bool given_up = false;
  std::optional<Seconds> joined_at;
  std::optional<Seconds> absent_since;  // While it has a node, and its agent is not connected.
};

// Losing it costs only some patience.
struct PoolMemory {
  std::map<std::string, InstanceMemory> instances;
  std::optional<Seconds> surplus_since;
  Backoff submitting;
  Backoff starting;
};

struct PoolView {
  Seconds now = 0;
  PoolDemand demand;
  std::map<std::string, Seconds> tokens;
  std::vector<EngineJob> jobs;  // Listed before the demand was read.
};

struct PoolPlan {
  PoolMemory memory;
  std::vector<EngineJob> remove;  // From the engine, and then their tokens.
  int64_t submit = 0;
  int64_t live_jobs = 0;  // That stay.
  std::string delay;      // Why a job is slow to start.
};

PoolPlan plan_pool(const PoolConfig& pool, PoolMemory memory, const PoolView& view);

// Called more often than the plan, so that an agent's short stay is seen.
void note_joined(PoolMemory& memory, const std::set<std::string>& joined, Seconds now);

// Whether the engine need be asked anything.
bool has_business(const PoolMemory& memory, const PoolView& view);

// Needs no word from the engine, so agents outlast its outage. The plan ends the tokens that should end.
Strings tokens_to_renew(const std::map<std::string, Seconds>& tokens);

}  // namespace grinder
