#pragma once

#include <array>

#include "coordinator/statistics/trials.hpp"

namespace grinder {

// How much the failure rate differs between the quarters of some sequences: Pearson's statistic, added up over them.
struct Unevenness {
  double chi_square = 0;
  int degrees = 0;

  Unevenness& operator+=(const Unevenness& other);
  // How many times too sure of a rate one would be who took the runs as independent. It is 1 unless they clearly drift.
  double overdispersion() const;
};

// The results of one variant on one agent, in launch order. They are taken as a circle, so that there are as many gaps
// between failures as there are failures. Its size does not depend on the number of runs.
class FailureSequence {
 public:
  void add(bool failed);

  const Trials& trials() const { return trials_; }
  // The chance that independent runs would have so long a gap, or so few stretches of failures; the lesser of the two.
  double chance_of_clustering() const;
  // An estimate of the number of bursts.
  int64_t bursts() const;
  // How many independent failures they are worth. It errs on the low side.
  int64_t episodes() const;
  Unevenness unevenness() const;

 private:
  struct Gaps {
    int64_t stretches = 0;
    int64_t longest = 0;
    double passes = 0;
    double pairs_of_passes = 0;

    void add(int64_t gap);
  };

  Gaps all_gaps() const;
  double clusters() const;

  Trials trials_;
  int64_t first_failure_ = 0;
  int64_t last_failure_ = 0;
  Gaps inner_gaps_;
  std::array<int64_t, 32> failures_by_slice_{};
  int64_t slice_length_ = 1;  // It doubles whenever the slices are full.
};

}  // namespace grinder
