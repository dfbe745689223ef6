#pragma once

#include <optional>
#include <string>

#include "agent/link/backlog.hpp"
#include "agent/process/execution.hpp"
#include "agent/process/machine_lock.hpp"
#include "agent/runner/context.hpp"
#include "agent/runner/environment_cache.hpp"
#include "agent/runner/live_output.hpp"

namespace grinder {

// How a replay differs from a run.
struct ReplayHooks {
  std::function<void(const Command&)> on_start;
  OutputSink on_output;
};

// Carries out one attempt at a time, and owns what is reused between them. One thread uses it.
class Slot {
 public:
  Slot(const AgentContext& agent, int number);

  // Never throws: what goes wrong here is an `error`, and an interrupt gives `cancelled`.
  RunResult run(const Task& task, GrindContext& grind, const Interrupt& interrupt, const ReplayHooks* replay = nullptr);

  LiveOutput live;

 private:
  friend class Attempt;

  // A directory that is empty at the start of each run. It is reused while runs leave it so, which is twice as quick.
  struct PrivateDirectory {
    std::string path;
    bool known_empty = false;
    int64_t empty_as_of = 0;  // Its change time, when it was last seen empty.

    // False if it cannot.
    bool make_empty();
    bool has_files();
  };

  RunResult attempt(const Task& task, GrindContext& grind, const Interrupt& interrupt, const ReplayHooks* replay);
  void empty_directories();
  void start_afresh();
  std::array<PrivateDirectory*, 5> directories() { return {&out_, &tmp_, &cwd_, &tools_, &own_}; }

  const AgentContext& agent_;
  int number_;
  std::string directory_;
  PrivateDirectory out_;
  PrivateDirectory tmp_;
  PrivateDirectory cwd_;
  PrivateDirectory tools_;  // For what Valgrind, sanitizers and coverage write.
  PrivateDirectory own_;    // For the agent's files about the run.
  Seconds last_used_ = 0;
  EnvironmentCache environments_;
  std::optional<PortRange> ports_;
  std::optional<Supervisor> supervisor_;
};

}  // namespace grinder
