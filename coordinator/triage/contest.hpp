#pragma once

#include <array>
#include <set>

#include "coordinator/triage/reported_failure.hpp"

namespace grinder {

// The settings of every step of a triage.
inline constexpr size_t base_side = 0;
inline constexpr size_t change_side = 1;

struct SideCounts {
  int64_t passes = 0;
  int64_t alike = 0;  // Failures of the kind that the build reported.
  int64_t others = 0;

  int64_t runs() const { return passes + alike + others; }
};

// One case's runs with and without the change, in one way of running it.
class Contest {
 public:
  void add(const Sightings& sightings, const ReportedFailure& reported);

  const SideCounts& base() const { return counts_[base_side]; }
  const SideCounts& change() const { return counts_[change_side]; }
  int64_t rounds() const { return std::min(base().runs(), change().runs()); }
  bool shows_reported_failure() const { return base().alike + change().alike > 0; }
  // The chance of so many failures with the change, if it makes no difference. It is the least of three: for the
  // reported kind, for other kinds, and for all.
  double chance_of_excess() const { return std::min({of_alike_, of_others_, of_all_}); }
  bool is_excess_of_others() const { return of_others_ < std::min(of_alike_, of_all_) || change().alike == 0; }
  // Whether the change is shown to add less than this to the reported failure's rate.
  bool adds_less_than(double margin) const;
  // The commonest failure with the change that is not the reported one.
  const std::string& other_title() const { return other_title_; }

 private:
  // The signatures of the reported failure, in either build.
  std::set<std::string> signatures_of(const ReportedFailure& reported) const;

  std::array<SettingResult, 2> sides_;
  std::vector<FailureKind> kinds_;
  std::set<std::string> known_;  // Their signatures.
  std::array<SideCounts, 2> counts_;
  double of_alike_ = 1;
  double of_others_ = 1;
  double of_all_ = 1;
  std::string other_title_;
};

}  // namespace grinder
