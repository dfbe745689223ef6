#pragma once

#include <map>
#include <optional>
#include <vector>

#include "coordinator/scheduling/records.hpp"

namespace grinder {

// Sets two candidates against each other on fresh runs. A coin deals each run to one of them, so if they are alike,
// each failure is as likely to be the one's as the other's, whatever the machines do meanwhile.
class SideBySide {
 public:
  struct Pair {
    size_t good = 0;
    size_t bad = 0;

    auto operator<=>(const Pair&) const = default;
  };

  struct Failures {
    int64_t on_good = 0;
    int64_t on_bad = 0;

    double evidence() const;
  };

  // `starts` are those that were stored before a restart.
  SideBySide(int64_t seed, const Json& starts);

  const std::optional<Pair>& current() const { return current_; }
  // The runs up to `last_issued` were dealt without the coin, and do not count.
  void turn_to(const std::optional<Pair>& pair, RunNumber last_issued);
  size_t candidate_for(RunNumber run) const;
  void note_failure(RunNumber run, size_t candidate);
  Failures failures_of(const Pair& pair) const { return failures_.contains(pair) ? failures_.at(pair) : Failures(); }
  void forget_failures() { failures_.clear(); }
  Json starts() const { return Json::Array(starts_.begin(), starts_.end()); }

 private:
  uint64_t key_;
  std::optional<Pair> current_;
  std::vector<RunNumber> starts_;  // For each turn: the last run before it.
  size_t turns_ = 0;
  std::map<Pair, Failures> failures_;
};

}  // namespace grinder
