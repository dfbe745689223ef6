#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>

#include "coordinator/scheduling/scheduler.hpp"
#include "coordinator/scheduling/storage.hpp"
#include "coordinator/service/metrics.hpp"

namespace grinder {

using ConnectionId = uint64_t;

class AgentTransport {
 public:
  virtual ~AgentTransport() = default;
  // Both do nothing if the connection is gone.
  virtual void send(ConnectionId connection, std::string message) = 0;
  virtual void close(ConnectionId connection) = 0;
};

// The request contradicts what is stored.
class Conflict : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

// Nothing was changed, and the request may be sent again.
class Unavailable : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

struct Submission {
  NewGrind grind;
  GrindKey key = 0;
  AgentId owner;
};

// Applies events to the scheduler, stores what changed, and only then lets anyone hear of it. One thread uses it.
class Service {
 public:
  Service(Storage& storage, AgentTransport& transport, const Clock& clock, Seconds lease, PoolOffers pools = {});

  void on_message(ConnectionId connection, AgentMessage message, const Credential& credential = {});
  // Tells the agent what was wrong with its message, and disconnects it.
  void refuse(ConnectionId connection, const std::string& reason, bool final);
  void on_close(ConnectionId connection, const std::string& reason);

  // Throws Unplaceable, Conflict or BadInput. Like every change, it holds only after the next flush.
  GrindId submit(Submission submission);
  // The grind that the same request, with the same idempotency key, has started already. Throws Conflict.
  std::optional<GrindId> repeat_of(const NewGrind& grind);
  void cancel(GrindId id) { scheduler_->cancel(id, clock_.now()); }
  void on_fetched(NewGrind pinned) { scheduler_->on_fetched(std::move(pinned), clock_.now()); }
  void on_fetch_failed(GrindId id, const std::string& problem) {
    scheduler_->on_fetch_failed(id, problem, clock_.now());
  }
  void cancel_local_grinds() { scheduler_->cancel_local_grinds(clock_.now()); }
  bool reserve_files(const FileOffer& offer) { return storage_.reserve_files(offer); }
  bool set_draining(const std::string& name, bool draining) {
    return scheduler_->set_draining(name, draining, clock_.now());
  }
  void set_pool_report(const std::string& pool, int64_t jobs, const std::string& problem) {
    scheduler_->set_pool_report(pool, jobs, problem);
  }
  // Hunts and triages are numbered among the grinds, and `await_end` waits for one while it is open.
  GrindId take_number() { return scheduler_->take_number(); }
  void open_inquiry(GrindId id) { open_inquiries_.insert(id); }
  void close_inquiry(GrindId id);

  const Scheduler& scheduler() const { return *scheduler_; }
  const Metrics& metrics() const { return metrics_; }

  // Asks a run's agent for its output, and calls back with that, or with none if the agent does not answer soon.
  void peek(const HeldRun& run, int64_t offset, std::function<void(const Output&)> callback);
  // Calls back from each flush that may have added to the log of events. The callback must only wake another thread.
  void listen_for_events(std::function<void()> callback) { event_listeners_.push_back(std::move(callback)); }

  // Calls back from a flush, once the grind has ended or the time is up.
  void await_end(GrindId id, Seconds patience, std::function<void()> callback);

  // Commits all that has happened since the last flush as one transaction, then releases its effects.
  // If that fails it goes back to what is stored and throws Unavailable; the agents reconnect and send again.
  void flush();

 private:
  struct Waiter {
    GrindId grind;
    Seconds deadline;
    std::function<void()> callback;
  };

  struct Peeker {
    GrindId grind;
    AgentId agent;
    Seconds deadline;
    std::function<void(const Output&)> callback;
  };

  void on_hello(ConnectionId connection, const Hello& hello, const Credential& credential);
  void on_output(const AgentId& agent, const Output& output);
  void watch_the_clock(Now now);
  void forget(ConnectionId connection, const std::string& reason);
  void start_over(const std::string& reason);
  void wake_event_listeners(const Effects& effects);
  void wake_waiters(Now now);

  Storage& storage_;
  AgentTransport& transport_;
  const Clock& clock_;
  Seconds lease_;
  PoolOffers pools_;
  std::unique_ptr<Scheduler> scheduler_;
  // A connection that is being closed maps to no agent, so that what it still says is ignored.
  std::map<ConnectionId, std::optional<AgentId>> agents_;
  std::map<AgentId, ConnectionId> connections_;
  std::map<std::string, EarlierSubmission> uncommitted_submissions_;
  std::vector<std::function<void()>> event_listeners_;
  std::vector<Waiter> waiters_;
  std::set<GrindId> open_inquiries_;
  std::map<int64_t, Peeker> peekers_;
  int64_t last_peek_ = 0;
  Metrics metrics_;
  Now last_flush_ = clock_.now();
};

}  // namespace grinder
