#include "coordinator/analysis/suspect_conclusion.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace grinder {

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

SuspectConclusion SuspectFinder::find(const TrialsByAgent& agents) const {
  std::vector<Trials> results;
  results.reserve(hosts_.size());
  for (const Machine& host : hosts_) results.push_back(agents.contains(host.name) ? agents.at(host.name) : Trials());
  const Suspects suspects = explanations_.weigh(results);
  SuspectConclusion found{.agents = agents, .finding = suspects.finding};
  if (suspects.finding == Suspects::Finding::no_evidence) {
    const Trials all = sum_of(agents);
    const int64_t runs_each = std::min<int64_t>(100'000, 5 * all.runs / std::ssize(agents));
    if (all.failures < 10) found.step = {.grind = grind_, .each = true, .runs = runs_each};
    return found;
  }

  found.leaders = suspects.leaders;
  std::erase_if(found.leaders, [](const Tie& tie) { return tie.share < 0.01; });
  const Tie& top = suspects.leaders[0];
  found.follows_no_label = top.explanations.empty() && top.share >= 0.95;
  found.runner_up_is_the_host = top.explanations.size() > 1 && !top.hosts.empty() &&
                                top.explanations[1] == quote_label(hosts_[top.hosts[0]].name);
  found.facts = differing_facts(results);
  if (suspects.next) {
    found.next_agent = hosts_[*suspects.next].name;
    found.step = {.grind = grind_, .on = quote_label(*found.next_agent)};
  }
  return found;
}

}  // namespace grinder
