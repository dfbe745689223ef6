#pragma once

#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "coordinator/analysis/grind_facts.hpp"
#include "coordinator/analysis/next_step.hpp"
#include "coordinator/analysis/verification_plan.hpp"

// What a verify, bisect or narrow has found.
namespace grinder {

enum class SearchFinding : uint8_t { undecided, fixed, still_fails, other_failure, found, not_reproduced, older };

inline constexpr std::array<std::string_view, 7> finding_names = {
    "undecided", "fixed", "still_fails", "other_failure", "found", "not_reproduced", "older"};

struct VerifyResult {
  struct Failure {
    RunNumber run = 0;
    std::string title;
    bool is_reworded = false;
  };

  struct Control {
    Tally tally;
    int64_t pairs = 0;  // In which only the old build failed.
  };

  Trials baseline;
  int64_t episodes = 0;
  int64_t needed_runs = 0;
  int64_t budget = 0;
  int64_t clean_runs = 0;  // On fresh seeds.
  int64_t replayed_seeds = 0;
  int64_t uncounted_runs = 0;
  std::optional<Control> control;
  std::optional<Failure> failure;  // Not set for one that came too late to count.
  int64_t intermittent_errors = 0;
  bool has_ended = false;  // By itself, and not by being cancelled.
};

struct BisectResult {
  struct Candidate {
    std::string value;
    double probability = 0;  // That it is the answer.
    Trials trials;
    bool lacks_test = false;
    std::optional<CommitNote> commit;
  };

  // A failure of the culprit's neighbour on the good side, which ends just where the followed one begins.
  struct Rival {
    std::string title;
    int64_t failures = 0;
  };

  bool over_commits = false;
  bool finds_fix = false;
  bool is_done = false;
  // The narrowest range that holds the answer. Once that is found, both ends are the culprit.
  std::string first;
  std::string last;
  int64_t range_size = 0;
  bool is_oldest = false;         // No candidate comes before the range.
  bool reaches_good_end = false;  // The range includes the chance that the good end fails too.
  bool test_was_added = false;    // The candidates before the range do not have the test.
  double confidence = 0;
  std::string good_end;
  std::optional<CommitNote> commit;  // The culprit.
  // The runs on either side of the answer, or of the two ends if both fail. The first release did not store them.
  std::optional<Trials> failing_side;
  std::optional<Trials> passing_side;
  std::optional<Rival> rival;
  Strings skipped;
  int64_t skipped_without_test = 0;
  std::vector<Candidate> candidates;
  int64_t other_failures = 0;
};

struct NarrowResult {
  Strings items;  // The lines that are needed, and those that still may be.
  size_t lines = 0;
  size_t needed_lines = 0;
  size_t unsettled_lines = 0;          // At the start of the file.
  bool only_line_is_unproven = false;  // The file has one line, and the test fails without it too.
  double confidence = 0;
  int64_t other_failures = 0;
  std::string test_case;    // If the lines are the cases that ran before this one.
  bool finds_pass = false;  // It needs them in order to pass.
};

// A bisect or narrow that has not yet seen one failure twice.
struct Unreproduced {
  std::optional<std::string> candidate;  // Not set for narrow, which starts with the whole file.
  bool is_commit = false;
  std::string group;          // If one was asked for.
  std::string why_uncounted;  // The reason of the first run without a verdict.
  bool is_over_cases = false;
  bool finds_pass = false;
};

struct SearchConclusion {
  SearchFinding finding = SearchFinding::undecided;
  Tally total;
  std::variant<VerifyResult, BisectResult, NarrowResult, Unreproduced> result;
  std::optional<NextStep> step;
  bool was_cancelled = false;
};

// Nothing for a grind that is no search.
std::optional<SearchConclusion> conclude_search(const GrindFacts& grind);

}  // namespace grinder
