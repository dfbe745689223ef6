#pragma once

#include <map>
#include <string>

#include "coordinator/scheduling/records.hpp"
#include "coordinator/statistics/change_point.hpp"
#include "coordinator/statistics/suspects.hpp"
#include "schema/model/failure_name.hpp"

namespace grinder {

// A candidate that gives this many runs in a row that say nothing is treated like one that does not build.
inline constexpr int futile_runs = 10;

// How every search begins: it runs the candidate that is known to be bad until one group of failures has shown twice.
// From then on only that group counts, and only the agents that have shown it are used, since a pass anywhere else
// proves nothing.
class Reproduction {
 public:
  explicit Reproduction(std::string group) : group_{std::move(group)} {}

  void observe(const Observation& run);
  bool is_done() const { return done_; }
  bool wants(const std::string& agent) const { return !is_done() || has_failed_on(agent); }

  // Whether a later run shows the failure. Nothing if it cannot tell: another failure may have come first.
  std::optional<bool> verdict_on(const Observation& run);

  // What it took to see the failure twice, on the agents where it showed.
  Trials seen() const;
  // Tells the beliefs what was seen of the bad candidate.
  void teach(ChangePoint& beliefs, size_t bad_candidate) const;
  // "group", "agents", "other_failures" and "reproduced".
  Json findings() const;

 private:
  bool has_failed_on(const std::string& agent) const {
    return agents_.contains(agent) && agents_.at(agent).failures > 0;
  }

  struct Sighting {
    FailureName name;
    std::string agent;
  };

  const Sighting* earlier_sighting(const FailureName& name) const;

  FailureName group_;  // Until then: the start of a signature, as the user gave it.
  TrialsByAgent agents_;
  std::multimap<std::string, Sighting> sightings_;  // Until then: each failure seen, under its signature and its alias.
  bool done_ = false;
  int64_t other_failures_ = 0;
};

// The candidate where a run is expected to tell most, of those allowed; nothing if none is.
std::optional<size_t> most_telling(const ChangePoint& beliefs, const std::vector<bool>& allowed);

}  // namespace grinder
