#pragma once

#include <memory>
#include <set>

#include "agent/link/link.hpp"
#include "tests/simulation/connection.hpp"

namespace grinder::sim {

struct Behaviour {
  Outcome outcome = Outcome::pass;
  Seconds seconds = 0.05;
};

class World;

// The real link, with pretended slots and a spool in memory.
class SimulatedAgent final : LinkHost, Spool {
 public:
  SimulatedAgent(World& world, Machine machine, int slots, Credential credential);

  void start();
  // Like TERM.
  void stop();
  // Like kill -9: only the spool is left.
  void kill();
  // The spool is not synced, so after a power cut its end may be damaged, or lines that were removed may be back.
  // These are for a dead agent, and say whether there was anything to do.
  bool damage_spool_tail();
  bool restore_stale_spool();

  // Both ends know at once, and what was under way is lost.
  void cut_connection();
  // From now on its connection loses everything without a word.
  void silence_connection(Seconds agent_patience, Seconds coordinator_patience);
  void set_pause(const Pause& pause);

  bool alive() const { return link_ != nullptr; }
  Connection* connection() const { return connection_; }
  int running(std::optional<int64_t> grind = std::nullopt) const;
  // It has delivered everything, and been told to forget every grind.
  bool is_at_rest() const { return alive() && link_->all_acknowledged() && workspaces_.empty(); }

  bool partitioned = false;
  Seconds frozen_until = 0;  // Like SIGSTOP.

 private:
  friend class World;

  struct Running {
    Task task;
    Behaviour behaviour;
    Seconds ends_at;
  };

  void send(std::string message) override;
  void kill_runs_of(GrindKey grind) override;
  void forget(GrindKey grind) override { workspaces_.erase(grind); }
  Strings load() override { return spooled_; }
  void append(const std::string& line) override { spooled_.push_back(line); }
  void replace(const Strings& lines) override;

  void step();
  void listen();
  void hang_up();
  void finish_runs();
  void start_runs();

  World& world_;
  Machine machine_;
  MachineId machine_id_;
  int slots_;
  Credential credential_;
  Pause pause_;
  int sessions_ = 0;
  std::unique_ptr<Link> link_;
  std::optional<Seconds> exits_by_;
  Strings spooled_;
  Strings last_removed_;
  std::vector<Running> running_;
  std::set<GrindKey> workspaces_;
  Connection* connection_ = nullptr;
};

}  // namespace grinder::sim
