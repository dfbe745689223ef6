#pragma once

#include <array>

#include "coordinator/scheduling/records.hpp"

namespace grinder {

// What has been stored since the coordinator started.
struct Metrics {
  static constexpr std::array<Seconds, 11> commit_bounds = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05,
                                                            0.1,   0.25,   0.5,   1,    5};

  Tally runs;
  int64_t lost_attempts = 0;
  int64_t failed_commits = 0;
  int64_t commits = 0;
  Seconds commit_seconds = 0;
  std::array<int64_t, commit_bounds.size()> commits_within{};

  void add_commit(const Changes& changes, Seconds duration) {
    for (const FinishedRun& run : changes.runs) ++runs[run.result.judgement.outcome];
    for (const UncountedAttempt& attempt : changes.attempts) lost_attempts += attempt.kind == AttemptKind::lost ? 1 : 0;
    ++commits;
    commit_seconds += duration;
    for (size_t bound = 0; bound < commit_bounds.size(); ++bound)
      commits_within[bound] += duration <= commit_bounds[bound] ? 1 : 0;
  }
};

}  // namespace grinder
