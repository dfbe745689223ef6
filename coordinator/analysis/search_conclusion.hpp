#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "coordinator/analysis/grind_facts.hpp"
#include "coordinator/analysis/next_step.hpp"
#include "coordinator/statistics/trials.hpp"

// What a verify, bisect or narrow has found.
namespace grinder {

enum class SearchFinding : uint8_t { undecided, fixed, still_fails, other_failure, found, not_reproduced };

struct VerifyResult {
  struct Failure {
    RunNumber run = 0;
    std::string title;
  };

  Trials baseline;
  int64_t needed_runs = 0;
  int64_t budget = 0;
  int64_t clean_runs = 0;
  std::optional<Failure> failure;  // Not set for one that came too late to count.
  int64_t intermittent_errors = 0;
};

struct BisectResult {
  struct Candidate {
    std::string value;
    double probability = 0;  // That it is the first bad one.
    Trials trials;
  };

  bool over_commits = false;
  // The narrowest range that holds the first bad candidate. Once that is found, both ends are the culprit.
  std::string first;
  std::string last;
  int64_t range_size = 0;
  bool is_oldest = false;  // No candidate comes before the range.
  double confidence = 0;
  Strings skipped;
  std::vector<Candidate> candidates;
  int64_t other_failures = 0;
};

struct NarrowResult {
  Strings items;  // The lines that are needed, and those that still may be.
  size_t lines = 0;
  size_t needed_lines = 0;
  size_t unsettled_lines = 0;  // At the start of the file.
  double confidence = 0;
  int64_t other_failures = 0;
};

// A bisect or narrow that has not yet seen one failure twice.
struct Unreproduced {
  std::optional<std::string> candidate;  // Not set for narrow, which starts with the whole file.
  bool is_commit = false;
  std::string group;          // If one was asked for.
  std::string why_uncounted;  // The reason of the first run without a verdict.
};

struct SearchConclusion {
  SearchFinding finding = SearchFinding::undecided;
  Tally total;
  std::variant<VerifyResult, BisectResult, NarrowResult, Unreproduced> result;
  std::optional<NextStep> step;
};

// The chance that a verification says "fixed" when nothing has changed.
inline constexpr double false_fixed_chance = 0.01;

// Nothing for a grind that is no search.
std::optional<SearchConclusion> conclude_search(const GrindFacts& grind);

}  // namespace grinder
