#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "coordinator/analysis/grind_facts.hpp"
#include "coordinator/analysis/history.hpp"
#include "coordinator/retention/retention.hpp"
#include "coordinator/store/case_rows.hpp"
#include "coordinator/store/event_rows.hpp"
#include "coordinator/store/inquiry_rows.hpp"
#include "coordinator/store/launch_order.hpp"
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
  LogPlace launch;
  int disturbances = 0;
  std::string message;
  std::optional<ChaosRecord> chaos;  // If it ran with --chaos or --pause-at.
};

struct RunFilter {
  RunNumber after = 0;
  int64_t limit = 100;
  std::vector<Outcome> outcomes;  // Any, if empty.
  std::optional<std::string> agent;
  std::optional<int> variant;  // Without it, the runs of a control are left out.
  std::optional<std::string> signature;
  std::optional<std::string> label;
  std::optional<std::string> failed_case;
  RunNumber last = INT64_MAX;
  std::optional<std::string> value;
  std::optional<int64_t> day;  // On which it ended: since 1970, in UTC.

  // A bit for each outcome that is wanted.
  int64_t outcome_bits() const;
};

// For the runs that failed: as a whole, or in the test case that the grind is seen by.
RunFilter failures_in(const GrindFacts& grind, int variant, int64_t limit);

struct GrindFilter {
  GrindId before = INT64_MAX;
  int64_t limit = 50;
  std::optional<GrindState> state;
  std::optional<std::string> text;  // In the name, in any letter case; or the number.
  std::optional<std::string> name;
  std::optional<std::string> target;
  std::function<bool(const GrindFacts&)> condition;
  std::optional<int64_t> day;  // Since 1970, in UTC. The grind was running at some time of it.
};

struct StripCell {
  int64_t position = 0;
  RunNumber first_run = 0;
  RunNumber last_run = 0;
  int64_t runs = 0;
  int64_t failures = 0;
  int64_t others = 0;
};

struct Strips {
  int64_t width = 1;
  int64_t positions = 0;
  std::vector<std::pair<std::string, std::vector<StripCell>>> agents;
};

struct DayOfCase {
  int64_t day = 0;
  Cell<CaseCounts> cell;
};

struct CaseOfRun {
  std::string name;
  Outcome outcome = Outcome::pass;  // Or fail, or empty if it was skipped.
};

// Places among a grind's ranked cases.
using CasePlaces = std::vector<size_t>;

struct CasePage {
  std::vector<CaseSummary> ranked;
  std::vector<std::pair<size_t, CaseFacts>> shown;
  std::map<MachineId, Machine> machines;
};

struct SavedTarget {
  std::string name;
  Json definition;
  Seconds updated_at = 0;
};

struct ConsoleRecord {
  struct Progress {
    int64_t finished = 0;
    int64_t failures = 0;
    Seconds at = 0;
  };
  Strings notes;  // The warnings that it was accepted with.
  std::vector<Progress> progress;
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
  std::string build;
};

// Questions to the database, on a read-only connection. One thread at a time. No statement stays open between calls,
// since an open read would keep the write-ahead log growing.
class Reader {
 public:
  explicit Reader(const std::string& data_directory);

  // (reader_grinds.cpp) Each is one consistent view.
  std::optional<GrindFacts> grind(GrindId id);
  // Newest first, without their details.
  std::vector<GrindFacts> grinds(const GrindFilter& filter);
  std::optional<GrindFacts> brief(GrindId id);
  // The grinds of an investigation in order: the first, and up to 200 of the latest.
  std::vector<GrindFacts> investigation(GrindId root);
  std::vector<Machine> fleet();
  std::optional<Spec> spec(GrindId id);

  // (reader_cases.cpp) All of a grind's cases, and the details of those that `select` picks.
  CasePage cases(GrindId grind, std::optional<int> variant,
                 const std::function<CasePlaces(const std::vector<CaseSummary>&)>& select);
  // Its failures by their titles, one cell in each. Only a step of an inquiry keeps them apart so finely.
  std::vector<FailureGroup> wordings_of_case(GrindId step, const std::string& name);
  Strings case_names(GrindId grind);
  GrindFacts seen_by_case(GrindFacts grind, const std::string& name);
  // In the order in which they ran. Nothing if that was not recorded.
  std::optional<std::vector<CaseOfRun>> cases_of_run(GrindId grind, RunNumber run);

  std::vector<Inquiry> inquiries(const InquiryFilter& filter) { return read_inquiries(database_, filter); }

  // (reader_sequences.cpp) Of the agents with most failures, after the first `skipped`.
  Strips strips(GrindId grind, int variant, int64_t skipped, int64_t limit);
  ConsoleRecord console(GrindId grind);

  // (reader_catalog.cpp) All of them, or the one with this name.
  std::vector<SavedTarget> targets(const std::optional<std::string>& name = std::nullopt);
  std::optional<GrindId> target_build(const std::string& target, int64_t number);
  // Null until some agent has asked for that candidate of the bisection.
  Json candidate_spec(GrindId grind, const std::string& value);
  Holdings holdings();
  // The oldest events after the consumer's cursor.
  std::vector<GrindEvent> unread_events(const std::string& consumer, int64_t most);

  // (reader_runs.cpp) In order. The logs and files of an expired grind read as absent.
  bool has_expired(GrindId grind) {
    return database_.query("SELECT 1 FROM grinds WHERE id = ? AND expired", grind).next();
  }
  HashedEnvironment environment(MachineId id);
  // Of a search, by candidate.
  std::vector<std::pair<std::string, Tally>> tallies_by_value(GrindId grind);
  std::vector<RunRow> runs(GrindId grind, const RunFilter& filter);
  std::optional<RunRow> run(GrindId grind, RunNumber run);
  // Those most like `run` first.
  std::vector<RunRow> passes_with_logs(GrindId grind, const RunRow& run, int64_t limit);
  std::vector<AttemptRow> attempts(GrindId grind, int64_t after, int64_t limit);
  std::vector<SetupRow> setups(GrindId grind, int64_t after, int64_t limit);
  // Empty if the grind has no group with this signature.
  std::string failure_title(GrindId grind, const std::string& signature);
  Strings agents_with_failures(GrindId grind);
  int64_t runs_without_test(GrindId grind, int variant);
  bool knows_agent(const std::string& name) {
    return database_.query("SELECT 1 FROM machines WHERE name = ?", name).next();
  }
  Machine machine(MachineId id);
  std::string log(GrindId grind, const LogPlace& place) const { return read_packed_log(directory_, grind, place); }

 private:
  friend class BuildReader;
  friend class HistoryReader;

  GrindFacts read_grind(Query& row);
  std::string machines_with_label(GrindId grind, const std::string& label);
  void read_evidence(GrindFacts& grind);
  void read_details(GrindFacts& grind);
  std::vector<CaseSummary> read_cases(GrindId grind, std::optional<int> only_variant);
  std::vector<DayOfCase> days_of_case(GrindId grind, const std::string& name);
  CaseFacts read_case(GrindId grind, const std::string& name);
  void read_worst_cases(GrindFacts& grind);

  std::string directory_;
  Database database_;
  SequenceCache sequences_;
  CaseLists case_lists_;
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
