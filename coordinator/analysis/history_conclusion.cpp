#include "coordinator/analysis/history_conclusion.hpp"

#include <algorithm>

#include "coordinator/analysis/rate_change.hpp"

namespace grinder {
namespace {

// The grinds that have runs that count.
struct Timeline {
  std::vector<const GrindHistory*> grinds;
  std::vector<TrialsByAgent> trials;

  DatedGrind dated(size_t place) const { return {grinds[place]->id, grinds[place]->day()}; }
};

Timeline timeline_of(const History& history) {
  Timeline timeline;
  for (const GrindHistory& grind : history.grinds) {
    TrialsByAgent agents;
    for (const auto& [variant, machine, tally] : grind.cells) {
      if (tally.runs() > 0) agents[history.machines.at(machine).name] += {tally.failures(), tally.runs()};
    }
    if (agents.empty()) continue;
    timeline.grinds.push_back(&grind);
    timeline.trials.push_back(std::move(agents));
  }
  return timeline;
}

// The places of the first and the last grind with a failure.
std::optional<std::pair<size_t, size_t>> span_of_failures(GrindTrials grinds) {
  std::optional<std::pair<size_t, size_t>> span;
  for (size_t place = 0; place < grinds.size(); ++place) {
    if (sum_of(grinds[place]).failures > 0) span = {span ? span->first : place, place};
  }
  return span;
}

bool has_repeated_agent(GrindTrials grinds) {
  size_t appearances = 0;
  for (const TrialsByAgent& grind : grinds) appearances += grind.size();
  return appearances > sum_by_agent(grinds).size();
}

// Those that ran, as they last were in these grinds, and the idle ones.
std::vector<Machine> latest_hosts(const History& history, std::span<const GrindHistory* const> grinds,
                                  const std::vector<Machine>& fleet) {
  std::map<std::string, const Machine*> by_name;
  for (const Machine& machine : fleet) by_name[machine.name] = &machine;
  for (const GrindHistory* grind : grinds) {
    for (const auto& cell : grind->cells) {
      const Machine& machine = history.machines.at(cell.machine);
      by_name[machine.name] = &machine;
    }
  }
  std::vector<Machine> hosts;
  hosts.reserve(by_name.size());
  for (const auto& [name, machine] : by_name) hosts.push_back(*machine);
  return hosts;
}

// Then a change in the test would look the same as a difference between the machines.
bool clean_agents_ran_apart(GrindTrials grinds, const TrialsByAgent& totals) {
  const auto [first_failure, last_failure] = *span_of_failures(grinds);
  std::vector<size_t> places;
  for (size_t place = 0; place < grinds.size(); ++place) {
    const auto is_clean = [&](const auto& agent) { return totals.at(agent.first).failures == 0; };
    if (std::any_of(grinds[place].begin(), grinds[place].end(), is_clean)) places.push_back(place);
  }
  return !places.empty() && (places.back() < first_failure || places.front() > last_failure);
}

}  // namespace

HistoryConclusion conclude_history(const History& history, const std::function<std::vector<Machine>()>& fleet) {
  const Timeline timeline = timeline_of(history);
  const GrindTrials all = timeline.trials;
  HistoryConclusion found{.total = sum_of(sum_by_agent(all)), .grinds = std::ssize(all)};
  const auto failures = span_of_failures(all);
  if (!failures) return found;
  found.first_failure = timeline.dated(failures->first);
  found.last_failure = timeline.dated(failures->second);
  found.could_show_change = has_repeated_agent(all);

  size_t begin = 0;
  size_t end = all.size();
  if (const std::optional<RateChange> change = latest_rate_change(all)) {
    found.change = {change->is_rise,
                    timeline.dated(change->at),
                    timeline.dated(change->earliest),
                    timeline.dated(change->latest),
                    change->before,
                    change->after};
    found.has_stopped = failures->second < change->at;
    begin = found.has_stopped ? change->start : change->at;
    end = found.has_stopped ? change->at : end;
  }
  const GrindTrials period = all.subspan(begin, end - begin);
  const double dilution = overdispersion_between(period);
  found.is_uneven = dilution > 1;
  const TrialsByAgent agents = found.suspects.agents = sum_by_agent(period);
  if (!could_show_suspects(agents)) return found;

  const auto hosts = latest_hosts(history, std::span(timeline.grinds).subspan(begin, end - begin), fleet());
  found.suspects = SuspectFinder(0, hosts).find(agents, {dilution, dilution});
  // No one grind is there to rerun.
  found.suspects.step.reset();
  if (found.suspects.finding == Suspects::Finding::named) {
    for (const size_t host : found.suspects.leaders[0].hosts) found.suspected_agents.push_back(hosts[host].name);
  }
  found.others_ran_at_other_times =
      found.suspects.finding != Suspects::Finding::no_evidence && clean_agents_ran_apart(period, agents);
  return found;
}

}  // namespace grinder
