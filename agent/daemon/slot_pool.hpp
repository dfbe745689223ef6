#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "agent/runner/slot.hpp"
#include "schema/wire/event_loop.hpp"

namespace grinder {

// A thread for each slot that has had work. All calls but the destructor need the lock, which `on_result` has too.
class SlotPool {
 public:
  using OnResult = std::function<void(const Task&, RunResult)>;

  SlotPool(const AgentContext& agent, std::mutex& mutex, OnResult on_result);
  ~SlotPool();

  // Gives tasks to the idle slots, lowest first: a narrow grind then needs only a few workspaces.
  void fill(const std::function<std::optional<Task>()>& next_task);
  void interrupt(std::optional<GrindKey> grind);
  void forget(GrindKey grind);
  // Removes the workspaces of bisections, which pile up, unless a run is going on.
  void drop_candidates();
  void drop_kept_setups();
  bool idle() const;
  Output peek(const Peek& request);

 private:
  struct Worker {
    Worker(const AgentContext& agent, int number) : slot(agent, number) {}

    Slot slot;
    Interrupt interrupt;
    std::optional<Task> task;
    std::condition_variable wake;
    std::thread thread;
  };

  struct Grind {
    Grind(const AgentContext& agent, std::shared_ptr<const GrindInfo> grind, Workspaces::AwaitRemovals await_removals)
        : info(std::move(grind)), agent(agent, *info, std::move(await_removals)) {}

    std::shared_ptr<const GrindInfo> info;
    GrindContext agent;
  };

  bool add_worker();
  void await_janitor();  // Without the lock.
  void work(Worker& worker);
  RunResult carry_out(Worker& worker, std::unique_lock<std::mutex>& lock);

  const AgentContext& agent_;
  std::mutex& mutex_;
  OnResult on_result_;
  bool closing_ = false;
  std::atomic<bool> is_dropping_setups_ = false;
  std::map<std::pair<GrindKey, bool>, std::shared_ptr<Grind>> grinds_;  // A grind's control has its own, under true.
  std::vector<std::unique_ptr<Worker>> workers_;
  wire::Workers janitor_{1};
};

}  // namespace grinder
