#pragma once

#include <compare>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "schema/model/machine.hpp"
#include "schema/model/result.hpp"

// What agents and the coordinator say to each other: one JSON object per WebSocket message, told apart by "type".
// Unknown fields are ignored, so either side can add some without a new protocol version.
namespace grinder {

inline constexpr int protocol_version = 1;
inline constexpr size_t max_message_bytes = 64 << 20;
inline constexpr const char* agent_endpoint = "/api/v1/agent/connect";

// Agents know a grind by a random key, not by its number. A result spooled for another database, or for a grind
// that a restored backup has forgotten, then cannot be taken for the grind that has that number now.
using GrindKey = int64_t;
using RunNumber = int64_t;

// One hand-out of one run. Only the report that carries the latest serial counts.
struct Ticket {
  GrindKey grind = 0;
  RunNumber run = 0;
  int serial = 0;

  auto operator<=>(const Ticket&) const = default;
};

// Why an agent takes no runs for now, by its own account.
struct Pause {
  enum class Kind : uint8_t { none, busy, low_on_disk, retiring };
  Kind kind = Kind::none;
  std::string reason;
  bool operator==(const Pause&) const = default;
};

struct Hello {
  Machine machine;
  int slots = 1;
  std::string session;       // New each time the agent starts.
  std::string private_key;   // Set by a local command's agent, which serves that command's grind alone.
  std::vector<Ticket> held;  // Queued, running or spooled.
  Pause pause;
};

struct AttemptReport {
  Ticket ticket;
  std::optional<RunResult> result;  // None if the run is given back unstarted.
};

struct Reports {
  int64_t sequence = 0;  // Of the last item. The acknowledgement repeats it.
  std::vector<AttemptReport> items;
};

// The agent is stopping, and takes no more runs. Its last reports follow.
struct Goodbye {};

// The answer to a Peek.
struct Output {
  int64_t request = 0;
  bool running = false;
  int64_t offset = 0;  // Of `bytes`: later than was asked for, if that part is no longer kept.
  std::string bytes;
};
inline constexpr size_t live_output_bytes = 256 << 10;

using AgentMessage = std::variant<Hello, Reports, Goodbye, Pause, Output>;

struct Welcome {};

// Sent before the coordinator closes the connection.
struct Refused {
  std::string reason;
  bool final = false;  // Trying again cannot help.
};

// How many more failures or passes will meet a stop rule.
struct Budget {
  GrindKey grind = 0;
  std::optional<int64_t> failures;
  std::optional<int64_t> passes;
};

struct AssignedRun {
  RunNumber run = 0;
  int serial = 0;
  int variant = 0;
  int64_t round = 0;
  int64_t seed = 0;
  std::string value;  // What a search tries: a candidate, or a Selection.
};

struct Assign {
  Budget budget;
  int64_t grind_id = 0;
  Json spec;  // Only the first time on each connection.
  std::vector<AssignedRun> runs;
  Json hints;  // With the spec: those of its fields that an agent may ignore.
};

// Start no more of this grind's runs, and give them back.
struct Stop {
  GrindKey grind = 0;
  bool kill = false;   // Also kill those that are running.
  bool ended = false;  // Also forget the grind.
};

// Everything up to `sequence` is on disk.
struct Ack {
  int64_t sequence = 0;
  std::vector<Budget> budgets;
};

// Asks what a run has printed. Output travels only like this, so it costs nothing while nobody watches.
struct Peek {
  int64_t request = 0;
  Ticket ticket;
  int64_t offset = 0;
};

// Of a type that only a newer coordinator knows.
struct Unknown {};

using CoordinatorMessage = std::variant<Welcome, Refused, Assign, Stop, Ack, Peek, Unknown>;

std::string encode(const AgentMessage& message);
std::string encode(const CoordinatorMessage& message);

// A report is encoded once, for the spool, and later sent with others.
std::string encode_report(const AttemptReport& report);
std::string encode_reports(int64_t sequence, const Strings& encoded_items);

// These throw BadInput.
AgentMessage parse_agent_message(std::string_view text);
CoordinatorMessage parse_coordinator_message(std::string_view text);
AttemptReport parse_report(const Field& field);

}  // namespace grinder
