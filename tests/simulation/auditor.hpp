#pragma once

#include <map>
#include <stdexcept>
#include <vector>

#include "tests/simulation/disk.hpp"

namespace grinder::sim {

class BrokenPromise : public std::logic_error {
 public:
  using logic_error::logic_error;
};

// How often each fault and each recovery has happened. The names are literals.
using Census = std::map<std::string_view, int64_t>;

// Knows what really ran, and holds the database to it. Every check throws BrokenPromise.
class Auditor {
 public:
  Auditor(Disk& disk, Census& census) : disk_(disk), census_(census) {}

  void on_start(const Ticket& ticket, MachineId machine);
  void on_finish(const Ticket& ticket, Outcome outcome);
  // A power cut took it from the spool, so it may never arrive.
  void on_destroyed(const Ticket& ticket) { executions_.at(ticket).destroyed = true; }
  void on_arrival(const Ticket& ticket);
  // A commit was tried, so the database has to be read again.
  void on_write() { is_stale_ = true; }

  // At the moment that the coordinator says so, the result must be on disk.
  void check_acknowledged(const Ticket& ticket);
  void check_step();
  // For when every grind has ended and every agent has delivered.
  void check_end();

  int64_t finished() const { return finished_; }

 private:
  struct Execution {
    MachineId machine = 0;
    std::optional<Outcome> outcome;
    bool stored = false;
    bool destroyed = false;
  };

  struct Row {
    Ticket ticket;
    Outcome outcome;
    MachineId machine;
  };

  // Reads rows in the order of their tickets. The earlier ones must all be there, unchanged.
  void read_rows(std::string_view sql, std::vector<Row>& known, bool late);
  void check_new(const Row& row, bool late);
  void check_open_runs();
  void check_verdict(GrindKey key);
  // One event for the end, and one for each change of the verdict after it.
  void check_events(const GrindFacts& grind);
  void check_complete(const GrindFacts& grind);
  void expect_none(std::string_view sql, const char* problem);

  Disk& disk_;
  Census& census_;
  std::map<Ticket, Execution> executions_;
  std::vector<Row> runs_;
  std::vector<Row> late_;
  int64_t finished_ = 0;
  bool is_stale_ = false;
};

}  // namespace grinder::sim
