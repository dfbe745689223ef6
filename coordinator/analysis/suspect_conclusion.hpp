#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/analysis/grind_facts.hpp"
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
  Strings variables;  // Inherited ones that set the suspected agents apart from the rest. These too are only hints.
  bool allows_for_bursts = false;
  int64_t runs_left_out = 0;
  std::optional<RerunStep> step;
  bool is_notable = false;  // It is worth listing among the grind's conclusions.
};

// Whether there is anything to explain: failures, and more than one agent.
bool could_show_suspects(const TrialsByAgent& agents);

// What the tests of the agent with this name inherited.
using EnvironmentSource = std::function<HashedEnvironment(const std::string& agent)>;

// How far runs are from being independent. Each figure is 1 for runs that are.
struct Dependence {
  double failures_per_episode = 1;
  double overdispersion = 1;
};

class SuspectFinder {
 public:
  // `grind` is the one to rerun for more evidence. The hosts are those that ran, as they were then, and the idle ones.
  SuspectFinder(GrindId grind, std::vector<Machine> hosts);

  // Only for agents that could show suspects. Without `environments`, it names no variables.
  SuspectConclusion find(const TrialsByAgent& agents, const Dependence& dependence,
                         const EnvironmentSource& environments = {}) const;

 private:
  std::vector<DifferingFact> differing_facts(const std::vector<Trials>& results) const;
  Strings telling_variables(const std::vector<Trials>& results, const Tie& tie,
                            const EnvironmentSource& environments) const;

  GrindId grind_;
  std::vector<Machine> hosts_;
  Explanations explanations_;
};

}  // namespace grinder
