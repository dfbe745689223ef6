#pragma once

#include <functional>
#include <optional>

#include "coordinator/analysis/history.hpp"
#include "coordinator/analysis/suspect_conclusion.hpp"

// Where a test fails, and since when.
namespace grinder {

struct DatedGrind {
  GrindId id = 0;
  int64_t day = 0;
};

struct HistoryConclusion {
  // The latest that the runs show.
  struct Change {
    bool is_rise = false;
    DatedGrind at;        // The likeliest first grind with the new rate.
    DatedGrind earliest;  // The runs allow any from here to `latest`.
    DatedGrind latest;
    Trials before;  // Both on the agents that ran on both sides.
    Trials after;
  };

  Trials total;
  int64_t grinds = 0;  // With runs that count.
  std::optional<DatedGrind> first_failure;
  std::optional<DatedGrind> last_failure;
  bool could_show_change = false;  // Some agent ran it in two grinds.
  bool is_uneven = false;          // Its rate differs from grind to grind by more than chance.
  std::optional<Change> change;
  bool has_stopped = false;  // No run has failed since the change.

  // From the runs since the change, or from those before it if it has stopped.
  SuspectConclusion suspects;
  Strings suspected_agents;  // Those of the tie that it names, if it names one.
  // The clean agents all ran before the first of those failures, or all after the last.
  bool others_ran_at_other_times = false;
};

// `fleet` gives the machines that are known now. It is called only if there are failures on several to explain.
HistoryConclusion conclude_history(const History& history, const std::function<std::vector<Machine>()>& fleet);

}  // namespace grinder
