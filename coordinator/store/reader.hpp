#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "coordinator/analysis/grind_facts.hpp"
#include "coordinator/analysis/history.hpp"
#include "coordinator/store/log_packs.hpp"
#include "coordinator/store/sqlite.hpp"

namespace grinder {

struct RunRow {
  RunNumber run = 0;
  int variant = 0;
  std::optional<MachineId> machine;
  std::optional<std::string> agent;
  Outcome outcome = Outcome::error;
  std::optional<int64_t> exit_code;
  std::optional<int64_t> signal;
  int64_t seed = 0;
  Seconds seconds = 0;
  Seconds cpu_seconds = 0;
  int64_t peak_bytes = 0;
  int64_t leaked = 0;
  int64_t attempts = 0;
  Seconds ended_at = 0;
  std::string reason;
  std::string signature;
  LogPlace log;
  Json tests;
  Json files;
  std::string files_blob;
  Json counts;
  std::string value;
};

struct RunFilter {
  RunNumber after = 0;
  int64_t limit = 100;
  std::vector<Outcome> outcomes;  // Any, if empty.
  std::optional<std::string> agent;
  std::optional<int> variant;
  std::optional<std::string> signature;
};

struct AttemptRow {
  int64_t id = 0;
  RunNumber run = 0;
  int variant = 0;
  std::string agent;
  AttemptKind kind = AttemptKind::lost;
  std::optional<int64_t> outcome;
  std::string reason;
  Seconds ended_at = 0;
  LogPlace log;
};

struct SetupRow {
  int64_t id = 0;
  int variant = 0;
  std::string agent;
  bool ok = false;
  LogPlace log;
};

// Questions to the database, on a read-only connection. One thread at a time. No statement stays open between calls,
// since an open read would keep the write-ahead log growing.
class Reader {
 public:
  explicit Reader(const std::string& data_directory);

  // (reader_grinds.cpp) Each is one consistent view.
  std::optional<GrindFacts> grind(GrindId id);
  std::vector<GrindFacts> grinds_before(GrindId id, std::optional<GrindState> state, int64_t limit);
  // The grinds of an investigation in order: the first, and up to 200 of the latest.
  std::vector<GrindFacts> investigation(GrindId root);
  std::vector<Machine> fleet();
  std::optional<Spec> spec(GrindId id);

  // (reader_history.cpp) Of the baselines of the plain grinds with this name, or of one test case in them.
  History history(const std::string& name, const std::optional<std::string>& test_case);

  // (reader_runs.cpp) In order.
  std::vector<RunRow> runs(GrindId grind, const RunFilter& filter);
  std::optional<RunRow> run(GrindId grind, RunNumber run);
  // Those most like `run` first.
  std::vector<RunRow> passes_with_logs(GrindId grind, const RunRow& run, int64_t limit);
  std::vector<AttemptRow> attempts(GrindId grind, int64_t after, int64_t limit);
  std::vector<SetupRow> setups(GrindId grind, int64_t after, int64_t limit);
  Strings agents_with_failures(GrindId grind);
  bool knows_agent(const std::string& name) {
    return database_.query("SELECT 1 FROM machines WHERE name = ?", name).next();
  }
  Machine machine(MachineId id);
  std::string log(GrindId grind, const LogPlace& place) const { return read_packed_log(directory_, grind, place); }

 private:
  GrindFacts read_grind(Query& row);
  void read_evidence(GrindFacts& grind);
  void read_details(GrindFacts& grind);

  std::string directory_;
  Database database_;
};

// Lends each thread a Reader.
class ReaderPool {
 public:
  explicit ReaderPool(std::string data_directory) : directory_(std::move(data_directory)) {}

  // It goes back to the pool with its last copy.
  std::shared_ptr<Reader> borrow();

 private:
  std::string directory_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Reader>> idle_;
};

}  // namespace grinder
