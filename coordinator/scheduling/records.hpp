#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "schema/model/messages.hpp"
#include "schema/model/spec.hpp"

// What the scheduler needs back after a restart, and the changes to it that it asks to have stored.
// The numbers of the enumerations are stored, so they never change.
namespace grinder {

using GrindId = int64_t;

// An agent's name. Private agents and those of pools may share a name, so theirs is made from their key or token.
using AgentId = std::string;

// What an agent's token says about it.
struct Credential {
  std::string token;  // Its name.
  std::string pool;   // That started the agent, if any.
};

struct Departure {
  Seconds at = 0;  // By the wall clock.
  std::string reason;
};

struct AgentRecord {
  AgentId id;
  Machine machine;
  MachineId machine_id = 0;
  int slots = 1;
  std::string session;
  bool is_private = false;
  Credential credential;
  bool draining = false;
  std::optional<Departure> departure;  // Set while it is offline.
};

enum class GrindState : uint8_t { queued = 0, running = 1, done = 2, cancelled = 3 };

struct GrindRecord {
  GrindId id = 0;
  GrindKey key = 0;
  AgentId owner;  // The private agent that alone serves it, if any.
  GrindState state = GrindState::queued;
  bool cancelling = false;
  std::string stopped_by;
  std::string waiting;
  std::optional<Seconds> started_at;
  std::optional<Seconds> ended_at;
  int64_t planned = 0;
  bool shares_dealt = false;
  RunNumber last_run = 0;
  int64_t last_round = 0;
  std::vector<int64_t> issued;  // By variant.
  RunNumber observed = 0;       // Its strategy has seen all runs up to this one.
  Json findings;                // What its strategy has found so far.
  std::optional<RunNumber> first_open;
  // How often the test started and gave an error on an agent, between runs there that counted.
  int64_t intermittent_errors = 0;
};

enum class RunState : uint8_t {
  held = 0,
  waiting = 1,
  // Taken back from a silent agent, which may still have it. `lost` if it was probably running.
  unheard = 2,
  lost = 3,
};

// A run that has a number but no outcome yet.
struct OpenRun {
  RunNumber number = 0;
  int variant = 0;
  int64_t round = 0;
  int serial = 0;
  RunState state = RunState::waiting;
  AgentId agent;  // That holds it, or last did.
  MachineId machine = 0;
  int attempts = 0;  // Those that ended without an outcome.
  int errors = 0;    // Those of them that used up a try.
  int losses = 0;
  Strings erred_on;
  std::string problem;  // Of the last attempt.
  std::string value;
  RunNumber batch = 0;  // That stands for it in storage, until it needs a row of its own.

  // While it is held. Not stored.
  int64_t weight = 0;  // The part of a slot that it occupies.
  Seconds held_since = 0;

  bool has_erred_on(const AgentId& id) const {
    return std::find(erred_on.begin(), erred_on.end(), id) != erred_on.end();
  }
};

// New runs that went to one agent together, known by the number of the first. Most runs have their result before
// anything else happens to them, so one row stands for all until the last has its result or its own row.
struct Batch {
  struct Run {
    RunNumber number = 0;
    int variant = 0;
    int64_t round = 0;
  };

  AgentId agent;
  MachineId machine = 0;
  std::vector<Run> runs;
};

// One agent's part in one variant of a grind.
struct Share {
  int64_t quota = 0;  // Runs set aside for it.
  int64_t taken = 0;
  int64_t counted = 0;
  int64_t uncounted_streak = 0;  // Different runs in a row that ended as error or empty.
};

struct FinishedRun {
  GrindId grind = 0;
  RunNumber number = 0;
  int variant = 0;
  int64_t round = 0;
  int64_t seed = 0;
  std::optional<MachineId> machine;
  int attempts = 0;
  // Of the report that settled it; one past the last hand-out if none did, so that any report is then late.
  int serial = 0;
  Seconds ended_at = 0;
  RunResult result;
  std::string value;

  bool is_control() const { return variant == stored_control; }
};

// Not a vector, which would move its large items again and again as a commit's results come in.
using FinishedRuns = std::deque<FinishedRun>;

// What a strategy sees of a finished run.
struct Observation {
  RunNumber number = 0;
  int variant = 0;
  int64_t round = 0;
  std::string agent;
  Outcome outcome = Outcome::error;
  bool started = false;
  std::string signature;
  std::string value;
  std::string alias;
  std::string title;
  bool test_is_missing = false;
  RunNumber last_issued = 0;  // The last run that had been handed out when the strategy saw this one.
};

enum class AttemptKind : uint8_t {
  lost = 0,
  error = 1,
  late = 2,       // Or a repeat of a stored report; the store can tell, and ignores those.
  recovered = 3,  // Not lost after all. Removes the row.
};

struct UncountedAttempt {
  Ticket ticket;
  AttemptKind kind = AttemptKind::lost;
  MachineId machine = 0;
  Seconds ended_at = 0;
  RunResult result;

  bool is_late_failure() const { return kind == AttemptKind::late && is_failure(result.judgement.outcome); }
};

struct CommitNote {
  std::string hash;
  std::string subject;
  std::string author;
  std::string date;
};

struct NewGrind {
  GrindId id = 0;
  Spec spec;
  Seconds created_at = 0;
  std::optional<GrindId> rerun_of;
  Json changes = Json::array();
  std::string idempotency_key;
  std::string request_hash;
  Strings warnings;
  // If they are not its own id: the first grind of its investigation, and the first known to have tested this build.
  std::optional<GrindId> root;
  std::optional<GrindId> build;
  std::string started_by;
  std::vector<CommitNote> commits;  // The candidates of a bisection.
};

using ShareKey = std::tuple<GrindId, AgentId, int>;

// Stored as one transaction. An empty optional or warning removes the row.
struct Changes {
  std::map<MachineId, Machine> machines;
  std::map<AgentId, std::optional<AgentRecord>> agents;
  std::vector<NewGrind> new_grinds;
  std::vector<NewGrind> fetched_grinds;  // Only their ids, specs and commits.
  std::map<GrindId, GrindRecord> grinds;
  std::map<ShareKey, Share> shares;
  std::map<std::pair<GrindId, RunNumber>, std::optional<OpenRun>> open_runs;
  std::map<std::pair<GrindId, RunNumber>, std::optional<Batch>> batches;
  FinishedRuns runs;
  std::vector<UncountedAttempt> attempts;
  std::map<std::pair<GrindId, std::string>, std::string> warnings;

  bool empty() const {
    return machines.empty() && agents.empty() && new_grinds.empty() && fetched_grinds.empty() && grinds.empty() &&
           shares.empty() && open_runs.empty() && batches.empty() && runs.empty() && attempts.empty() &&
           warnings.empty();
  }
};

struct SavedGrind {
  GrindRecord record;
  Spec spec;
  Tally tally;
  std::vector<OpenRun> open_runs;
  std::map<ShareKey, Share> shares;
  std::vector<Observation> observations;  // Those that its strategy has yet to see, or to see again.
};

struct SavedState {
  GrindId last_grind = 0;
  std::vector<AgentRecord> agents;
  std::vector<SavedGrind> grinds;         // Those that have not ended.
  std::map<GrindKey, GrindId> cancelled;  // The latest. An agent that was away may still have runs of them.
};

}  // namespace grinder
