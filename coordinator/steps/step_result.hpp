#pragma once

#include <map>
#include <optional>
#include <vector>

#include "coordinator/analysis/search_conclusion.hpp"
#include "coordinator/analysis/suspect_conclusion.hpp"
#include "schema/model/chaos.hpp"

// What a finished step showed, as far as the choice of the next one depends on it.
namespace grinder {

struct FailureKind {
  std::string signature;
  std::string title;
  std::string message;
  bool is_timeout = false;
  RunNumber example = 0;

  // Where a hung run is caught varies, so all hangs count as one kind.
  bool is_same_as(const FailureKind& other) const {
    return signature == other.signature || title == other.title || (is_timeout && other.is_timeout);
  }
};

struct SettingResult {
  TrialsByAgent agents;                                                // With failures of any kind.
  std::map<std::string, std::map<std::string, int64_t>> by_signature;  // Failures by agent.
  int64_t uncounted = 0;
  int64_t without_test = 0;  // Runs that found no such case.
};

struct FailingRun {
  size_t setting = 0;
  std::string signature;
  int64_t seed = 0;
  ChaosRecord chaos;
};

// A step's runs, judged whole or by one test case.
struct Sightings {
  std::string test_case;
  std::vector<SettingResult> settings;
  std::vector<FailureKind> kinds;        // The commonest first.
  std::vector<FailingRun> failing_runs;  // The first few.
};

struct SearchResult {
  bool is_found = false;
  Strings items;        // Or the culprit.
  std::string subject;  // The culprit's.
  double confidence = 0;
  std::string sentence;
  std::optional<int64_t> seed;  // The one that all its runs had, if any.
};

struct Spending {
  Seconds seconds = 0;
  int64_t runs = 0;
};

struct StepResult {
  GrindId id = 0;       // 0 if it could not be started.
  std::string problem;  // Why not, or why its first run without a verdict had none.
  Seconds seconds = 0;
  int64_t runs = 0;
  Tally total;
  Seconds pace = 0;          // How long a run takes on average.
  Seconds slowest_pass = 0;  // Or failure, if nothing passed.
  Sightings whole;
  std::vector<Sightings> cases;  // The worst ones of a suite, flaky ones first.
  int64_t case_count = 0;
  std::vector<Strings> orders;  // For each setting, the cases of one of its runs.
  std::vector<Machine> machines;
  Dependence dependence;
  bool shows_java = false;
  Strings compiled_methods;
  std::optional<SearchResult> search;
};

}  // namespace grinder
