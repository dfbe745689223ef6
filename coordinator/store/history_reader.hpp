#pragma once

#include <set>

#include "coordinator/analysis/history.hpp"
#include "coordinator/store/reader.hpp"

namespace grinder {

// A place in a test's runs, which go from its newest grind to its oldest, and in order within each.
struct HistoryPlace {
  GrindId grind = INT64_MAX;
  RunNumber run = 0;
};

struct HistoryRun {
  GrindId grind = 0;
  RunRow run;
};

struct TestRecord {
  std::string name;
  Tally tally;
  int64_t grinds = 0;
  GrindId last_grind = 0;
};

struct FlakyCase {
  std::string test;
  std::string name;
  Tally tally;
  GrindId last_grind = 0;  // In which it both passed and failed.
};

// Questions about a test over all its grinds. Each answer is one consistent view.
class HistoryReader {
 public:
  explicit HistoryReader(Reader& reader) : reader_(reader), database_(reader.database_) {}

  // Of the baselines of the plain grinds with this name, or of one test case in them. Nothing if
  // no grind at all has the name and the case.
  std::optional<History> history(const std::string& name, const std::optional<std::string>& test_case);
  // The runs behind it, after `place`. A signature stands for its whole group.
  std::vector<HistoryRun> history_runs(const std::string& name, const RunFilter& filter, HistoryPlace place);
  // The tests that failed in a grind submitted since then, with all their grinds of that time.
  std::vector<TestRecord> tests_with_failures(Seconds since);
  // The cases that both passed and failed in one grind submitted since then.
  std::vector<FlakyCase> flaky_cases(Seconds since);

 private:
  std::vector<RunRow> runs_with_signatures(GrindId grind, RunFilter filter, const std::set<std::string>& signatures);
  void add_to_history(History& history, GrindHistory grind, int64_t day, const Cell<Tally>& cell);

  Reader& reader_;
  Database& database_;
};

}  // namespace grinder
