#pragma once

#include <bitset>
#include <boost/container/small_vector.hpp>
#include <functional>
#include <map>
#include <set>
#include <vector>

#include "coordinator/scheduling/agent.hpp"
#include "coordinator/scheduling/sparse.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {

// Load is counted in millionths of a slot. A slow run weighs a whole slot. A quick one weighs the part of a second
// that it takes, so a full slot holds about a second's work and a long test is never hoarded.
inline constexpr int64_t whole_slot = 1'000'000;

// How long a variant's runs take on one agent.
struct Pace {
  Seconds mean = 0;
  int64_t samples = 0;

  void add(Seconds duration);
  int64_t weight() const;
};

struct SeatRuns {
  std::set<RunNumber> held;
  std::set<RunNumber> waiting;           // Runs that are pinned to the agent.
  std::map<int64_t, int> held_in_round;  // Used only if a round has more than one run.
  std::vector<Batch::Run> unwritten;     // Handed out since the last commit.
  int64_t load = 0;                      // The weight of those that are held.
  Seconds charged_until = 0;
};

struct SeatTrouble {
  std::string error;  // Why its last attempt could not be run, if it could not.
  Seconds erred_at = 0;
  std::map<int, std::string> benched_for;    // By variant: the reason of the run that last benched it.
  std::bitset<max_variants> test_has_erred;  // Since a run of the variant last counted here.
  std::optional<Probe> probe;                // Set once it has been benched in this grind.
};

// Most grinds have one variant.
template <class Value>
using ByVariant = boost::container::small_vector<Value, 1>;

// One agent's part in one grind. A large farm has agents times grinds of these, and nearly all are idle, so size
// matters.
struct Seat {
  const Agent* agent = nullptr;
  bool matches = false;     // Its labels, its owner and its abilities all allow it to serve the grind.
  bool on_trial = false;    // It has one run to show that it works again.
  bool knows_spec = false;  // The agent was sent it on this connection.
  bool is_queued = false;   // The grind is in the agent's queue.
  int held_after_loss = 0;
  ByVariant<Share> shares;
  ByVariant<Pace> paces;
  Sparse<SeatRuns> runs;
  Sparse<SeatTrouble> trouble;
  std::bitset<max_variants> changed_shares;  // Since the last commit.

  // Slot-seconds used on this agent, by which equal grinds take turns. A run is charged by its weight while it is
  // held, and for the time that it really took once that is known.
  Seconds used = 0;
  Seconds queued_claim = 0;  // Its claim when it took its place in the agent's queue.

  void shrink_if_idle();
  void charge_until(Seconds now);
  // What it will have used when the runs that it holds are done.
  Seconds claim() const;
};

// Each key refers to the id in the seat's agent, to save a copy.
using Seats = std::map<std::reference_wrapper<const AgentId>, Seat, std::less<AgentId>>;

// An agent whose runs of a variant say nothing about the test is benched for that variant, and gets no more of them.
bool is_benched(const Share& share);
// The share of a benched agent that may try again. One more run without a verdict benches it anew.
Share with_one_more_chance(Share share);

// Runs still set aside for the agent.
int64_t owed(const Share& share);

}  // namespace grinder
