#pragma once

#include <optional>
#include <string>
#include <vector>

#include "coordinator/analysis/next_step.hpp"
#include "coordinator/statistics/suspects.hpp"

namespace grinder {

// A detected fact that sets every failing machine apart from some clean one. It is a hint, with no test behind it.
struct DifferingFact {
  std::string fact;
  Strings failing;
  Strings clean;
};

// Which machines some failures follow.
struct SuspectConclusion {
  // Which failures are meant. With nothing set, they are all those of the grind.
  struct Subject {
    std::optional<std::string> variant;
    std::optional<std::string> group_title;
    std::vector<GrindId> grinds;  // If they are of an investigation.
  };

  Subject subject;
  TrialsByAgent agents;
  Suspects::Finding finding = Suspects::Finding::no_evidence;
  std::vector<Tie> leaders;  // The likeliest first. Empty if there is no evidence.
  bool follows_no_label = false;
  bool runner_up_is_the_host = false;     // The second explanation of the named tie is its one host's name.
  std::optional<std::string> next_agent;  // The agent whose runs would tell most.
  std::vector<DifferingFact> facts;
  std::optional<RerunStep> step;
  bool is_notable = false;  // It is worth listing among the grind's conclusions.
};

// Whether there is anything to explain: failures, and more than one agent.
bool could_show_suspects(const TrialsByAgent& agents);

class SuspectFinder {
 public:
  // `grind` is the one to rerun for more evidence. The hosts are those that ran, as they were then, and the idle ones.
  SuspectFinder(GrindId grind, std::vector<Machine> hosts);

  // Only for agents that could show suspects.
  SuspectConclusion find(const TrialsByAgent& agents) const;

 private:
  std::vector<DifferingFact> differing_facts(const std::vector<Trials>& results) const;

  GrindId grind_;
  std::vector<Machine> hosts_;
  Explanations explanations_;
};

}  // namespace grinder
