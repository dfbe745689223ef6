#pragma once

#include <optional>
#include <set>
#include <string>

#include "coordinator/scheduling/grind_queue.hpp"
#include "coordinator/scheduling/records.hpp"

namespace grinder {

// When a benched agent may next try one run. The wait starts at a lease, and doubles up to ten of them.
struct Probe {
  Seconds due = 0;
  Seconds wait = 0;

  void put_off(Seconds lease, Seconds now);
};

enum class AgentState : uint8_t { online, draining, benched, offline };
std::string_view name_of(AgentState state);

struct Agent : AgentRecord {
  bool connected = false;
  bool online = false;  // Connected, and not on its way out.
  Seconds absent_since = 0;
  Pause pause;
  Seconds resting_since = 0;    // While it is draining or paused.
  std::vector<GrindId> grinds;  // The grinds that it has a seat in.
  GrindQueue queue;             // The order in which it serves them.
  uint64_t last_served = 0;
  // The tests that other agents could run and it could not, since it last gave a result.
  std::set<std::string> cannot_run;
  std::string last_error;
  Seconds worked_at = -1;  // When it last gave a result.
  Probe probe;

  // A local grind runs on its owner alone, and a private agent runs nothing else.
  bool serves(const AgentId& owner) const { return owner.empty() ? !is_private : id == owner; }
  bool is_pooled() const { return !credential.pool.empty(); }
  // Whether the grind would take it, its abilities aside. An agent of a pool that has left never comes back.
  bool is_wanted_by(const Spec& spec, const AgentId& owner) const {
    return serves(owner) && (online || !is_pooled()) && spec.may_run_on(machine);
  }
  bool is_resting() const { return draining || pause.kind != Pause::Kind::none; }
  // One test that it cannot run may need something that it lacks. Two suggest that it is broken.
  bool is_benched() const { return cannot_run.size() >= 2; }
  bool is_available() const { return online && !is_resting() && !is_benched(); }
  // Another job has the machine for now. Like Jenkins, grinder waits for that without limit.
  bool is_only_busy() const { return online && !draining && pause.kind == Pause::Kind::busy; }
  bool will_take_runs() const { return online && (!is_resting() || is_only_busy()); }

  AgentState state() const;
  // Why it takes no runs, or nothing.
  std::string reason() const;
};

// Agents that an engine can start on demand.
struct PoolOffer {
  Machine machine;  // As much as is known before one has joined.
  int slots = 1;
  int64_t jobs = 0;
  std::string problem;
};

}  // namespace grinder
