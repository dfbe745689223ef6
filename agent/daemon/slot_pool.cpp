#include "agent/daemon/slot_pool.hpp"

#include <algorithm>
#include <csignal>
#include <future>

#include "schema/base/error.hpp"

namespace grinder {

SlotPool::SlotPool(const AgentContext& agent, std::mutex& mutex, OnResult on_result)
    : agent_(agent), mutex_(mutex), on_result_(std::move(on_result)) {}

SlotPool::~SlotPool() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
    interrupt(std::nullopt);
    for (const auto& worker : workers_) worker->wake.notify_one();
  }
  for (const auto& worker : workers_) worker->thread.join();
}

void SlotPool::fill(const std::function<std::optional<Task>()>& next_task) {
  for (size_t index = 0; index < static_cast<size_t>(agent_.slots) && !closing_; ++index) {
    if (index < workers_.size() && workers_[index]->task) continue;
    std::optional<Task> task = next_task();
    if (!task) return;
    if (index == workers_.size() && !add_worker()) {
      // The slots that it has go on, and the run is tried again.
      janitor_.post([this, refused = std::move(*task)] {
        const std::lock_guard lock(mutex_);
        if (!closing_)
          on_result_(refused, result_of(Outcome::error, agent_.machine.name + " cannot start another thread"));
      });
      return;
    }
    Worker& worker = *workers_[index];
    worker.interrupt.clear();
    worker.slot.live.clear();
    worker.task = std::move(task);
    worker.wake.notify_one();
  }
}

bool SlotPool::add_worker() {
  auto worker = std::make_unique<Worker>(agent_, workers_.size() + 1);
  try {
    worker->thread = std::thread([this, added = worker.get()] { work(*added); });
  } catch (const std::system_error&) {
    return false;
  }
  workers_.push_back(std::move(worker));
  return true;
}

void SlotPool::interrupt(std::optional<GrindKey> grind) {
  for (const auto& worker : workers_) {
    if (worker->task && (!grind || worker->task->grind->key == *grind)) worker->interrupt.raise();
  }
}

// Removing a built tree can take a while, and must not hold up the connection.
void SlotPool::forget(GrindKey grind) {
  for (const bool is_control : {false, true}) {
    if (auto entry = grinds_.extract({grind, is_control})) janitor_.post([last = std::move(entry.mapped())] {});
  }
}

// The janitor has one thread, so it takes its work in order.
void SlotPool::await_janitor() {
  const auto reached = std::make_shared<std::promise<void>>();
  const std::future<void> done = reached->get_future();
  janitor_.post([reached] { reached->set_value(); });
  done.wait();
}

void SlotPool::drop_candidates() {
  if (!idle()) return;
  std::erase_if(grinds_, [this](auto& entry) {
    if (!entry.second || !entry.second->info->spec.builds_each_value()) return false;
    janitor_.post([last = std::move(entry.second)] {});
    return true;
  });
}

void SlotPool::drop_kept_setups() {
  if (is_dropping_setups_.exchange(true)) return;
  janitor_.post([this] {
    agent_.setups.trim_to(0);
    is_dropping_setups_ = false;
  });
}

Output SlotPool::peek(const Peek& request) {
  for (const auto& worker : workers_) {
    if (worker->task && worker->task->ticket() == request.ticket) return worker->slot.live.answer(request);
  }
  return {request.request};
}

bool SlotPool::idle() const {
  return std::none_of(workers_.begin(), workers_.end(), [](const auto& worker) { return worker->task.has_value(); });
}

RunResult SlotPool::carry_out(Worker& worker, std::unique_lock<std::mutex>& lock) {
  const Task& task = *worker.task;
  std::shared_ptr<Grind>& grind = grinds_[{task.grind->key, task.is_control}];
  try {
    if (!grind) grind = std::make_shared<Grind>(agent_, task.grind, [this] { await_janitor(); });
  } catch (const std::exception& error) {
    return result_of(Outcome::error, error.what());
  }
  GrindContext& grind_context = grind->agent;
  lock.unlock();
  RunResult result = worker.slot.run(task, grind_context, worker.interrupt);
  lock.lock();
  return result;
}

void SlotPool::work(Worker& worker) {
  // Signals go to the other threads, so that none cuts a write to a supervisor in two.
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  std::unique_lock lock(mutex_);
  while (true) {
    worker.wake.wait(lock, [&] { return closing_ || worker.task; });
    if (!worker.task) return;
    RunResult result = carry_out(worker, lock);
    on_result_(*std::exchange(worker.task, std::nullopt), std::move(result));
  }
}

}  // namespace grinder
