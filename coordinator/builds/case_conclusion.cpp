#include "coordinator/builds/case_conclusion.hpp"

#include <algorithm>
#include <set>

#include "coordinator/analysis/cases.hpp"
#include "schema/model/label_expression.hpp"

namespace grinder {
namespace {

struct BuildHosts {
  std::map<MachineId, std::string> names;
  std::vector<Machine> hosts;
  std::set<std::string> made_up;  // As explanations.
};

// A machine that ran with two sets of labels, as in a matrix, is two hosts. Machines that last for one build say
// nothing by their names, so where there are many, those with the same labels are one host.
BuildHosts hosts_of_builds(const std::map<MachineId, Machine>& machines) {
  constexpr size_t most_told_apart = 100;
  const bool are_pooled = machines.size() > most_told_apart;
  std::map<std::string, int> uses;
  for (const auto& [id, machine] : machines) ++uses[machine.name];
  BuildHosts found;
  for (const auto& [id, machine] : machines) {
    Machine host = machine;
    if (are_pooled || uses[machine.name] > 1) {
      host.name = (are_pooled ? "machines" : machine.name) + " with " +
                  (machine.labels.empty() ? "no label" : join(machine.labels, ", "));
      if (!are_pooled) host.labels.push_back(machine.name);
    }
    found.names[id] = host.name;
    if (host.name == machine.name || found.made_up.insert(quote_label(host.name)).second)
      found.hosts.push_back(std::move(host));
  }
  return found;
}

struct BuildOutcome {
  std::string commit;
  bool has_failed = false;
  bool is_outage = false;
};

// Two cases may have one name, so a pass beside a failure in one build shows nothing.
std::map<BuildId, BuildOutcome> outcomes_by_build(const std::vector<CaseInPart>& runs) {
  std::map<BuildId, BuildOutcome> builds;
  for (const CaseInPart& run : runs) {
    if (run.counts.passed + run.counts.failed == 0) continue;
    BuildOutcome& build = builds.try_emplace(run.build, BuildOutcome{run.commit}).first->second;
    if (run.counts.failed == 0) continue;
    build.has_failed = true;
    build.is_outage = build.is_outage || run.failures_of_part > most_failures_of_flakes;
  }
  std::erase_if(builds, [](const auto& build) { return build.second.is_outage; });
  return builds;
}

}  // namespace

SuspectConclusion suspects_in(const CaseInBuilds& record) {
  const BuildHosts found = hosts_of_builds(record.machines);
  TrialsByAgent agents;
  for (const CaseDay& day : record.on_main) {
    const Tally tally = tally_of(day.counts);
    if (tally.runs() > 0) agents[found.names.at(day.machine)] += {tally.failures(), tally.runs()};
  }
  if (!could_show_suspects(agents)) return {.agents = agents};
  SuspectConclusion suspects = SuspectFinder(0, found.hosts).find(agents, {});
  // Nothing can be sent to a CI system's machines.
  suspects.step.reset();
  suspects.next_agent.reset();
  const auto is_made_up = [&](const std::string& text) { return found.made_up.contains(text); };
  for (Tie& tie : suspects.leaders) {
    if (!std::all_of(tie.explanations.begin(), tie.explanations.end(), is_made_up))
      std::erase_if(tie.explanations, is_made_up);
  }
  return suspects;
}

std::optional<FlakeEvidence> evidence_of_flake(const std::vector<CaseInPart>& runs) {
  for (const CaseInPart& run : runs) {
    if (run.counts.retried > 0 && run.failures_of_part <= most_failures_of_flakes)
      return FlakeEvidence{FlakeSign::retried, run.build};
  }
  const std::map<BuildId, BuildOutcome> builds = outcomes_by_build(runs);
  std::set<std::string> passed_on;
  for (const auto& [id, build] : builds) {
    if (!build.has_failed && !build.commit.empty()) passed_on.insert(build.commit);
  }
  for (const auto& [id, build] : builds) {
    if (build.has_failed && passed_on.contains(build.commit)) return FlakeEvidence{FlakeSign::same_commit, id};
  }
  bool has_failed = false;
  bool has_recovered = false;
  for (const auto& [id, build] : builds) {
    if (build.has_failed && has_recovered) return FlakeEvidence{FlakeSign::failed_again, id};
    has_recovered = has_failed && !build.has_failed;
    has_failed = has_failed || build.has_failed;
  }
  return std::nullopt;
}

}  // namespace grinder
