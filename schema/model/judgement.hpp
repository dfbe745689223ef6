#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "schema/base/text.hpp"
#include "schema/model/outcome.hpp"

namespace grinder {

// The sum of a run's reports.
struct TestCounts {
  int64_t passed = 0;
  int64_t failed = 0;
  int64_t skipped = 0;
  Strings failed_names;
};

// How often one test case ended in each way.
struct CaseCounts {
  std::string name;
  int64_t passed = 0;
  int64_t failed = 0;
  int64_t skipped = 0;
  int64_t retried = 0;  // Of those passed: only after their harness tried again.
  // Of its failure in one run: what the run's would be if it were judged by this case. They may be missing.
  std::string signature;
  std::string title;

  CaseCounts& operator+=(const CaseCounts& other) {
    passed += other.passed;
    failed += other.failed;
    skipped += other.skipped;
    retried += other.retried;
    return *this;
  }
};

inline constexpr size_t max_cases_per_run = 50'000;
inline constexpr size_t max_failed_names = 1000;
inline constexpr size_t max_case_name_bytes = 400;
inline constexpr size_t max_reason_bytes = 1000;

// What an attempt says about the test. All text is valid UTF-8 without NULs.
struct Judgement {
  Outcome outcome = Outcome::error;
  std::string reason;     // Why it is not a pass, in a few words.
  std::string signature;  // For a failure: the same for every failure with the same cause.
  std::string title;      // For a failure: that cause, for people.
  // For a failure: the signature that the first release gives it. Empty if the agent is of that release.
  std::string alias;
  std::string message;           // For a failure: its own words, with the values that a title leaves out.
  bool test_is_missing = false;  // This build does not have the test at all.
  std::optional<TestCounts> tests;
  std::vector<CaseCounts> cases;  // In the order in which they started, as far as that is known.
  Strings warnings;               // For the grind, which shows each distinct one once.
};

}  // namespace grinder
