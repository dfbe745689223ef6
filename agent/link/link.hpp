#pragma once

#include <deque>
#include <optional>
#include <string>

#include "agent/link/backlog.hpp"
#include "agent/link/spool.hpp"

namespace grinder {

// What a Link acts on. None of these may call back into it.
class LinkHost {
 public:
  virtual ~LinkHost() = default;
  virtual void send(std::string message) = 0;
  virtual void kill_runs_of(GrindKey grind) = 0;
  // Its workspaces can go.
  virtual void forget(GrindKey grind) = 0;
};

// The agent's side of the protocol: runs come in, and reports go out until they are acknowledged.
// It has no thread, socket or clock of its own, and its caller does the locking.
class Link {
 public:
  Link(Hello identity, LinkHost& host, Spool& spool, const Clock& clock);

  void on_connected();
  void on_message(const CoordinatorMessage& message);
  void on_disconnected() { connected_ = welcomed_ = false; }

  std::optional<Task> start_next() { return is_resting() ? std::nullopt : backlog_.start_next(); }
  void finish(const Task& task, RunResult result);

  // While paused it starts no runs, and gives back those that it is handed.
  void set_pause(const Pause& pause);
  // Takes no more runs, and gives back those that have not started.
  void leave();

  // Call `on_time` when this steady time has come.
  std::optional<Seconds> next_deadline() const;
  void on_time();

  bool welcomed() const { return welcomed_; }
  bool all_acknowledged() const { return outbox_.empty(); }

 private:
  struct Outgoing {
    Ticket ticket;
    std::optional<Outcome> outcome;  // If it counts against a budget.
    std::string encoded;
  };

  bool is_resting() const { return leaving_ || identity_.pause.kind != Pause::Kind::none; }
  void on_assign(const Assign& assign);
  void on_stop(const Stop& stop);
  void on_ack(const Ack& ack);
  void give_back(const std::vector<Ticket>& tickets);
  // Only the results that are in the grind's tally count against its stop rules.
  void report(const AttemptReport& report, bool is_tallied = true);
  void flush();
  void compact_spool();

  Hello identity_;
  LinkHost& host_;
  Spool& spool_;
  const Clock& clock_;
  Backlog backlog_;
  bool connected_ = false;
  bool welcomed_ = false;
  bool leaving_ = false;
  std::deque<Outgoing> outbox_;
  int64_t acknowledged_ = 0;  // The sequence number before the outbox's first.
  size_t sent_ = 0;           // Of the outbox, on this connection.
  size_t outbox_bytes_ = 0;
  size_t spooled_bytes_ = 0;
  std::optional<Seconds> flush_at_;
};

}  // namespace grinder
