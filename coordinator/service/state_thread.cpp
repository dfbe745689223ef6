#include "coordinator/service/state_thread.hpp"

#include <future>

#include "schema/base/log.hpp"

namespace grinder {

StateThread::StateThread(Service& service) : service_(service), thread_([this] { run(); }) {}

bool StateThread::enqueue(Job job) {
  const std::lock_guard lock(mutex_);
  if (stopping_) return false;
  queue_.push_back(std::move(job));
  wake_.notify_one();
  return true;
}

void StateThread::post(Event event) {
  enqueue({std::move(event), nullptr, nullptr});
}

void StateThread::call(Event event) {
  const auto promise = std::make_shared<std::promise<std::exception_ptr>>();
  auto future = promise->get_future();
  const auto done = [promise](std::exception_ptr failure) { promise->set_value(std::move(failure)); };
  if (!enqueue({std::move(event), done, nullptr})) throw Unavailable("the coordinator is stopping");
  if (const std::exception_ptr failure = future.get()) std::rethrow_exception(failure);
}

void StateThread::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    wake_.notify_one();
  }
  if (thread_.joinable()) thread_.join();
}

void StateThread::run() {
  for (bool last = false; !last;) {
    std::vector<Job> jobs;
    {
      std::unique_lock lock(mutex_);
      const auto has_work = [this] { return stopping_ || !queue_.empty(); };
      if (service_.scheduler().has_active_grinds()) {
        wake_.wait_for(lock, std::chrono::duration<double>(Scheduler::tick), has_work);
      } else {
        wake_.wait(lock, has_work);
      }
      jobs.swap(queue_);
      last = stopping_;
    }
    process(jobs);
  }
}

void StateThread::process(std::vector<Job>& jobs) {
  for (Job& job : jobs) {
    try {
      job.event(service_);
    } catch (const std::exception& error) {
      job.failure = std::current_exception();
      if (!job.done) log::error(error.what());
    }
  }
  std::optional<std::string> not_stored;
  try {
    const int64_t commits = service_.metrics().commits;
    service_.flush();
    if (service_.metrics().commits > commits && !std::exchange(last_trouble_, "").empty())
      log::info("results are being stored again");
  } catch (const Unavailable& error) {
    not_stored = error.what();
    if (std::exchange(last_trouble_, error.what()) != error.what()) log::error(error.what());
  }
  for (Job& job : jobs) {
    if (!job.done) continue;
    // Each exception has one owner. ThreadSanitizer cannot see the library count the owners of a shared one.
    if (!job.failure && not_stored) job.failure = std::make_exception_ptr(Unavailable(*not_stored));
    job.done(std::move(job.failure));
  }
}

}  // namespace grinder
