#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "agent/process/supervisor.hpp"

namespace grinder {

// A program built with --coverage merges its counters into the .gcda files that it finds, and a damaged one can make it
// hang. Runs have a private GCOV_PREFIX, so each gets copies of the files that it would have found in a shell.
// Only the program knows their paths, so those are learnt from what runs write. All of a grind's slots share this.
class CoverageCounters {
 public:
  // Where one run keeps its counters, and where they would be without grinder.
  struct Places {
    std::string own;
    std::string original;
  };

  // Nothing if the user has chosen a GCOV_PREFIX.
  static std::optional<Places> places_for(const Environment& environment, const std::string& tools_directory,
                                          const std::string& run_directory);

  bool any_known() const;
  // Returns the paths of the known files, below either place, sorted.
  Strings copy_known(const Places& places) const;
  // Notes the files that a run wrote. True if it would have found one of them in a shell, and did not.
  bool learn(const Places& places, const Strings& copied);

 private:
  mutable std::mutex mutex_;
  std::set<std::string> known_;
};

}  // namespace grinder
