#pragma once

#include <map>
#include <set>
#include <vector>

#include "coordinator/scheduling/records.hpp"

namespace grinder {

// Load is counted in millionths of a slot. A slow run weighs a whole slot. A quick one weighs the part of a second
// that it takes, so a full slot holds about a second's work and a long test is never hoarded.
inline constexpr int64_t whole_slot = 1'000'000;

struct Agent : AgentRecord {
  bool connected = false;
  bool online = false;  // Connected, and not on its way out.
  Seconds absent_since = 0;
  std::set<GrindId> grinds;      // Those that it has a seat in.
  std::set<GrindId> knows_spec;  // Those that it was sent on this connection.
  uint64_t last_served = 0;

  // A local grind runs on its owner alone, and a private agent runs nothing else.
  bool serves(const AgentId& owner) const { return owner.empty() ? !is_private : id == owner; }
};

// How long a variant's runs take on one agent.
struct Pace {
  Seconds mean = 0;
  int64_t samples = 0;

  void add(Seconds duration);
  int64_t weight() const;
};

// One agent's part in one grind.
struct Seat {
  const Agent* agent = nullptr;
  bool matches = false;
  std::vector<Share> shares;  // By variant.
  std::vector<Pace> paces;    // By variant.
  std::set<RunNumber> held;
  std::set<RunNumber> waiting;  // Runs that are pinned to it.
  std::map<int64_t, int> held_in_round;
  int held_after_loss = 0;
  int64_t load = 0;

  // Slot-seconds used on this agent, by which equal grinds take turns. A run is charged by its weight while it is
  // held, and for the time that it really took once that is known.
  Seconds used = 0;
  Seconds used_as_of = 0;

  void charge_until(Seconds now);
  // What it will have used when the runs that it holds are done.
  Seconds claim() const;
};

// An agent whose runs of a variant say nothing about the test gets no more of them.
bool is_barred(const Share& share);

// Runs still set aside for the agent.
int64_t owed(const Share& share);

}  // namespace grinder
