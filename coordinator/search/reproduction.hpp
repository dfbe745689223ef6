#pragma once

#include <map>
#include <string>

#include "coordinator/failures/likeness.hpp"
#include "coordinator/scheduling/records.hpp"
#include "coordinator/statistics/change_point.hpp"
#include "coordinator/statistics/suspects.hpp"

namespace grinder {

// A candidate that gives this many runs in a row that say nothing is treated like one that does not build.
inline constexpr int futile_runs = 10;

// How every search begins: it runs the candidate that is known to be bad until one group of failures has shown twice.
// From then on only that group counts, and only the agents that have shown it are used, since a pass anywhere else
// proves nothing.
class Reproduction {
 public:
  explicit Reproduction(const Search& search) : group_({search.group}, search.title) {}

  void observe(const Observation& run);
  bool is_done() const { return done_; }
  bool wants(const std::string& agent) const { return !is_done() || has_failed_on(agent); }

  // Only once it is done.
  const FailureForm& failure() const { return group_; }
  void note_failure_on(const std::string& agent);
  // Whether a later run of the same build shows the failure. Nothing if it cannot tell: another failure may have come
  // first.
  std::optional<bool> verdict_on(const Observation& run);

  // What it took to see the failure twice, on the agents where it showed.
  Trials seen() const;
  // "group", "agents", "other_failures" and "reproduced".
  Json findings() const;

 private:
  bool has_failed_on(const std::string& agent) const {
    return agents_.contains(agent) && agents_.at(agent).failures > 0;
  }

  struct Sighting {
    FailureForm form;
    std::string agent;
  };

  const Sighting* earlier_sighting(const FailureName& name) const;

  bool is_asked_for(const FailureForm& form) const;

  FailureForm group_;  // Until it is done: the start of a signature, as the user gave it.
  TrialsByAgent agents_;
  std::multimap<std::string, Sighting> sightings_;  // Each failure seen so far, by signature and by alias.
  bool done_ = false;
  int64_t other_failures_ = 0;
};

FailureForm form_of(const Observation& run);

// The candidate where a run is expected to tell most, of those allowed; nothing if none is.
std::optional<size_t> most_telling(const ChangePoint& beliefs, const std::vector<bool>& allowed);

}  // namespace grinder
