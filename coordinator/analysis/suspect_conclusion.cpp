#include "coordinator/analysis/suspect_conclusion.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "coordinator/analysis/evidence.hpp"

namespace grinder {
namespace {

// These say how the agent was started, and differ between any two.
bool is_of_session(std::string_view name) {
  const auto all =
      split("_ OLDPWD SHLVL HOSTNAME INVOCATION_ID JOURNAL_STREAM SYSTEMD_EXEC_PID STY WINDOW WINDOWID GPG_TTY", ' ');
  const auto starts = split("SSH_ XDG_SESSION_ TMUX TERM SUDO_ DBUS_ SLURM GRINDER_ KUBERNETES_", ' ');
  return std::count(all.begin(), all.end(), name) > 0 ||
         std::any_of(starts.begin(), starts.end(), [&](std::string_view start) { return name.starts_with(start); });
}

}  // namespace

bool could_show_suspects(const TrialsByAgent& agents) {
  return agents.size() > 1 && sum_of(agents).failures > 0;
}

SuspectFinder::SuspectFinder(GrindId grind, std::vector<Machine> hosts)
    : grind_(grind), hosts_(std::move(hosts)), explanations_(hosts_) {}

std::vector<DifferingFact> SuspectFinder::differing_facts(const std::vector<Trials>& results) const {
  std::map<std::string, std::array<std::set<std::string>, 2>> values;
  for (size_t host = 0; host < hosts_.size(); ++host) {
    if (results[host].runs == 0) continue;
    for (const auto& [fact, value] : hosts_[host].facts) values[fact][results[host].failures > 0 ? 1 : 0].insert(value);
  }
  std::vector<DifferingFact> facts;
  for (const auto& [fact, sides] : values) {
    const std::set<std::string>& clean = sides[0];
    const std::set<std::string>& failing = sides[1];
    if (fact == "hostname" || clean.empty() || failing.empty() ||
        std::includes(failing.begin(), failing.end(), clean.begin(), clean.end()))
      continue;
    facts.push_back({fact, {failing.begin(), failing.end()}, {clean.begin(), clean.end()}});
  }
  return facts;
}

// Those of which no value, or absence, is found on both sides.
Strings SuspectFinder::telling_variables(const std::vector<Trials>& results, const Tie& tie,
                                         const EnvironmentSource& environments) const {
  std::map<std::string, std::array<std::multiset<std::string>, 2>> values;
  std::array<size_t, 2> hosts_on_side{};
  for (size_t host = 0; host < hosts_.size(); ++host) {
    if (results[host].runs == 0) continue;
    const bool is_suspect =
        tie.hosts.empty() ? results[host].failures > 0 : std::binary_search(tie.hosts.begin(), tie.hosts.end(), host);
    ++hosts_on_side.at(is_suspect ? 1 : 0);
    for (const auto& [name, value] : environments(hosts_[host].name)) values[name].at(is_suspect ? 1 : 0).insert(value);
  }
  Strings names;
  for (auto& [name, sides] : values) {
    for (const size_t side : {0, 1}) {
      while (sides.at(side).size() < hosts_on_side.at(side)) sides.at(side).emplace();
    }
    const std::set<std::string> others(sides[0].begin(), sides[0].end());
    std::set<std::string> all(sides[1].begin(), sides[1].end());
    const size_t of_suspects = all.size();
    all.insert(others.begin(), others.end());
    // A value that every agent has its own of explains nothing.
    const bool is_personal = all.size() > 2 && all.size() == hosts_on_side[0] + hosts_on_side[1];
    if (!others.empty() && all.size() == of_suspects + others.size() && !is_personal && !is_of_session(name))
      names.push_back(name);
  }
  return names;
}

SuspectConclusion SuspectFinder::find(const TrialsByAgent& agents, const Dependence& dependence,
                                      const EnvironmentSource& environments) const {
  std::vector<Trials> results;
  results.reserve(hosts_.size());
  for (const Machine& host : hosts_) results.push_back(agents.contains(host.name) ? agents.at(host.name) : Trials());
  // If one agent has spells of failure then any may, so the runs of all are worth less. A drift only scales a rate, so
  // it cannot explain an agent that never failed.
  const double dilution = std::max(dependence.failures_per_episode, dependence.overdispersion);
  std::vector<Trials> worth = results;
  for (Trials& trials : worth)
    trials = as_independent(trials, trials.failures > 0 ? dilution : dependence.failures_per_episode);
  const Suspects suspects = explanations_.weigh(worth);
  SuspectConclusion found{.agents = agents, .finding = suspects.finding, .allows_for_bursts = dilution > 1};
  if (suspects.finding == Suspects::Finding::no_evidence) {
    const Trials all = sum_of(agents);
    const int64_t runs_each = std::min<int64_t>(100'000, 5 * all.runs / std::ssize(agents));
    if (as_independent(all, dilution).failures < 10) found.step = {.grind = grind_, .each = true, .runs = runs_each};
    return found;
  }

  found.leaders = suspects.leaders;
  std::erase_if(found.leaders, [](const Tie& tie) { return tie.share < 0.01; });
  for (Tie& tie : found.leaders) {
    if (!tie.hosts.empty()) tie.inside = {};
    for (const size_t host : tie.hosts) tie.inside += results[host];
  }
  const Tie& top = suspects.leaders[0];
  found.follows_no_label = top.explanations.empty() && top.share >= 0.95;
  found.runner_up_is_the_host = top.explanations.size() > 1 && !top.hosts.empty() &&
                                top.explanations[1] == quote_label(hosts_[top.hosts[0]].name);
  found.facts = differing_facts(results);
  if (environments) found.variables = telling_variables(results, top, environments);
  if (suspects.next) {
    found.next_agent = hosts_[*suspects.next].name;
    found.step = {.grind = grind_, .on = quote_label(*found.next_agent)};
  }
  return found;
}

}  // namespace grinder
