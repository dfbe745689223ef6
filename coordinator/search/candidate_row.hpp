#pragma once

#include <map>
#include <optional>
#include <vector>

#include "coordinator/search/failure_trail.hpp"
#include "coordinator/statistics/change_point.hpp"

namespace grinder {

// A bisection's candidates, from the end that should pass to the end that fails, with what is known of each. In a
// search for a fix that is from the newest to the oldest. The "step" is the first of them that fails.
class CandidateRow {
 public:
  // Neighbours that no run can tell apart, and the chance that the step is among them.
  struct Stretch {
    size_t first = 0;
    size_t last = 0;
    double chance = 0;
  };

  explicit CandidateRow(const Search& search);

  size_t last() const { return values_.size() - 1; }
  const std::string& value(size_t index) const { return values_[index]; }
  std::optional<size_t> index_of(const std::string& value) const;
  // Whether the user has said that the first candidate passes, so that it cannot be the answer.
  bool starts_with_good_end() const { return starts_with_good_end_; }

  const FailureTrail& trail() const { return trail_; }
  void note_failure_before_start(const Observation& run);
  // Begins the search, with this failure and these runs of the last candidate.
  void start(const FailureForm& failure, const Trials& seen);
  // Gives whether the run showed the failure, or nothing if it cannot tell. A pass counts only if `agent_can_fail`.
  std::optional<bool> observe(size_t index, const Observation& run, bool agent_can_fail);
  void follow_too(const FailureTrail::Rival& rival);
  void rule_out_good_end();

  Trials trials(size_t index) const;
  bool was_tried(size_t index) const { return candidates_[index].was_tried; }
  // It has no such test, and no candidate before it is known to have.
  bool precedes_the_test(size_t index) const { return index < first_with_test_; }
  // It has no such test, or skips it.
  bool lacks_the_test(size_t index) const;
  bool is_testable(size_t index) const;
  int64_t other_failures() const;

  const std::vector<double>& chances() const { return beliefs_.posterior(); }
  Stretch likeliest_stretch() const;
  Stretch narrowest_range(double chance) const;
  size_t most_telling() const;

 private:
  struct Candidate {
    int64_t passes = 0;
    int futile_runs = 0;  // In a row.
    bool was_tried = false;
    bool is_broken = false;
    bool has_test = false;
    bool lacks_test = false;
    bool skips_test = false;
  };

  void note_run_without_answer(size_t index, const Observation& run);
  size_t find_first_with_test() const;
  void weigh_again();

  Strings values_;
  std::map<std::string, size_t> indexes_;
  bool finds_fix_;
  bool starts_with_good_end_;
  std::vector<Candidate> candidates_;
  FailureTrail trail_;
  size_t first_with_test_ = 0;
  bool good_end_is_ruled_out_ = false;
  ChangePoint beliefs_{std::vector<double>()};
};

}  // namespace grinder
