#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/failures/likeness.hpp"
#include "coordinator/scheduling/records.hpp"
#include "coordinator/statistics/bursts.hpp"
#include "coordinator/statistics/histogram.hpp"

// All that is stored about a grind in summed form. Its size does not depend on the number of runs.
namespace grinder {

// Something counted for one variant on one machine.
template <class Counts>
struct Cell {
  int variant = 0;
  MachineId machine = 0;
  Counts counts{};
};

struct FailureGroup {
  std::string signature;
  std::string title;
  int64_t runs = 0;
  RunNumber example = 0;
  std::vector<Cell<int64_t>> cells;
  Strings lines;        // That its runs print and passing runs do not.
  std::string message;  // Of its example.
  Strings aliases;

  FailureName name() const { return {signature, aliases}; }
};

struct TroubledCase {
  std::string name;
  int variant = 0;
  std::vector<Cell<CaseCounts>> cells;
};

enum class CaseClass : uint8_t { flaky, broken, passed, skipped };
inline constexpr std::array<std::string_view, 4> case_class_names = {"flaky", "broken", "passed", "skipped"};

// One test case in one variant.
struct CaseSummary {
  CaseCounts counts;
  int variant = 0;
  int64_t fingerprint = 0;  // Of the runs in which it failed; 0 if they are not known.
};

struct CaseFacts {
  std::string name;
  std::vector<Cell<CaseCounts>> cells;
  std::vector<FailureGroup> groups;  // The largest.
  std::optional<RunNumber> example;  // Its first failure.
};

struct CaseOverview {
  std::array<int64_t, 4> counts{};
  std::optional<CaseSummary> worst;
  int64_t with_worst = 0;                // How many others failed in the same runs.
  std::optional<int64_t> fewest_passes;  // Among the cases that never failed.
  int64_t unexplained_runs = 0;          // They failed, though none of their cases did.

  int64_t count(CaseClass kind) const { return counts.at(static_cast<size_t>(kind)); }
  int64_t total() const { return counts[0] + counts[1] + counts[2] + counts[3]; }
  bool has_troubles() const { return count(CaseClass::flaky) + count(CaseClass::broken) > 0; }
};

// What the runs of one variant on one agent took. Timeouts are left out: their time is only the limit's.
struct Costs {
  enum Measure : uint8_t { wall, cpu, memory };
  using Histograms = std::array<Histogram, 3>;

  Histograms passes;
  Histograms failures;

  // Failures may end early, so they stand in only where nothing passed.
  const Histograms& typical() const { return passes[wall].runs() > 0 ? passes : failures; }
};

struct SlowRun {
  RunNumber run = 0;
  std::string agent;
  Seconds seconds = 0;
};

struct CountRange {
  std::string name;  // Of the event or function.
  int64_t runs = 0;
  int64_t min = 0;
  int64_t max = 0;
  double sum = 0;
};

struct FunctionCounts {
  CountRange self;
  std::optional<double> inclusive_sum;
  bool in_loader = false;
};

// What a profiler counted in the runs of one variant on one agent. Functions are for the first event.
struct Counts {
  std::vector<CountRange> events;
  std::vector<FunctionCounts> functions;
};

struct RawProfile {
  RunNumber run = 0;
  int64_t count = 0;
};

struct VariantMeasures {
  std::map<std::string, Costs> costs;    // By agent.
  std::map<std::string, Counts> counts;  // By agent.
  std::vector<SlowRun> slowest;
  std::vector<RawProfile> raw_profiles;  // Those kept, lowest first.
  std::optional<int64_t> median_count;
};

// Counted runs that an agent was given after one that has not finished there, or was killed. They are in the tallies,
// but slow failures may be missing from among them.
struct RunsAhead {
  int variant = 0;
  MachineId machine = 0;
  std::string signature;  // Empty for passes.
  int64_t runs = 0;
};

// By variant and agent.
using Sequences = std::map<std::pair<int, std::string>, FailureSequence>;

// The variables that tests inherit on a machine, each with a hash of its value.
using HashedEnvironment = std::map<std::string, std::string>;

struct DisturbedRuns {
  Disturbance kind = machine_busy;
  int64_t runs = 0;
  int64_t failures = 0;
};

// The runs of a variant that drew the same conditions of --chaos, and ended in the same way.
struct DrawnRuns {
  int variant = 0;
  ConditionSet drawn;
  ConditionSet unable;
  Outcome outcome = Outcome::pass;
  int64_t runs = 0;
  Seconds least_stall = 0;
};

// Attempts that gave an error and were tried again, on agents where other runs of the same variant counted.
struct RetriedErrors {
  int64_t attempts = 0;
  Strings agents;
  std::string reason;  // Of one of them.
};

// What set-up scripts said that they had fetched or built, with the agents that said so.
using NamedBuilds = std::map<std::string, Strings>;

int64_t slots_of(const Machine& machine);

struct GrindFacts {
  GrindRecord record;
  Spec spec;
  Seconds created_at = 0;
  std::optional<GrindId> rerun_of;
  Json changes;
  int64_t lost_attempts = 0;
  int64_t error_attempts = 0;
  int64_t late_failures = 0;
  int64_t leaking_runs = 0;
  std::vector<Cell<Tally>> cells;
  std::map<MachineId, Machine> machines;
  std::string first_uncounted_reason;
  RetriedErrors retried_errors;  // Read only once it has ended.
  Tally control;
  std::map<std::string, CommitNote> commits;  // Those that a bisection's findings list.

  GrindId root = 0;
  GrindId build = 0;
  std::string started_by;
  int64_t target_build = 0;
  bool expired = false;
  bool in_history = false;
  int64_t unstarted_runs = 0;  // They are in the tallies, as cancelled or as errors.

  // Not read for lists of grinds.
  std::vector<RunsAhead> ahead;
  std::map<std::string, int64_t> unfinished;  // By agent: how many runs those are ahead of.
  Sequences sequences;
  Strings warnings;
  std::vector<DisturbedRuns> disturbed;
  std::vector<DrawnRuns> draws;
  std::map<int, NamedBuilds> named_builds;  // By variant.
  NamedBuilds earlier_builds;               // Of the baseline of the grind that it repeats.
  std::optional<RunNumber> first_failure;
  int64_t group_count = 0;
  std::vector<FailureGroup> groups;  // The largest.
  std::vector<FailureForm>
      old_failures;                 // Of a verification: one for each of its signatures, then its baseline's others.
  std::vector<TroubledCase> cases;  // The worst, flaky ones first.
  CaseOverview case_overview;
  bool is_seen_by_case = false;  // Its counts and groups are those of one case, though its runs were judged whole.

  std::vector<VariantMeasures> measures;  // By variant.
  Strings differing_variables;            // Between its agents. Read only if something was counted.

  // How many runs of the variant the machine could have had going at once.
  int64_t width_on(const Machine& machine, int variant) const;
  int64_t most_slots() const;  // Of the machines that it ran on.
  Tally total() const;
  Tally total_of(int variant) const;
};

}  // namespace grinder
