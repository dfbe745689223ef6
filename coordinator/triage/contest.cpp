#include "coordinator/triage/contest.hpp"

#include <algorithm>
#include <cmath>

#include "coordinator/failures/lineages.hpp"
#include "coordinator/statistics/exact_tests.hpp"
#include "coordinator/statistics/rates.hpp"

namespace grinder {
namespace {

using CountsByAgent = std::map<std::string, std::array<SideCounts, 2>>;

double excess_in(const CountsByAgent& agents, int64_t (*failures)(const SideCounts&)) {
  std::vector<HostComparison> hosts;
  for (const auto& [agent, sides] : agents) {
    const auto& [base, change] = sides;
    hosts.push_back({{failures(base), base.runs()}, {failures(change), change.runs()}});
  }
  return test_within_hosts(hosts).value_or(Tails()).higher;
}

}  // namespace

std::set<std::string> Contest::signatures_of(const ReportedFailure& reported) const {
  std::vector<SeenFailure> seen;
  for (const FailureKind& kind : kinds_) {
    seen.push_back({{{kind.signature, {kind.signature}}, kind.title}});
    for (const size_t side : {base_side, change_side}) {
      if (sides_[side].by_signature.contains(kind.signature)) seen.back().builds.insert(static_cast<int64_t>(side));
    }
  }
  const std::vector<size_t> lineages = lineages_of(seen, Likeness::moved);
  // The change's own form of a failure has the report's lines, so it overrules the base's.
  std::map<size_t, bool> fits;
  for (size_t index = 0; index < seen.size(); ++index) {
    const bool is_of_change = seen[index].builds.contains(change_side);
    if (is_of_change || !fits.contains(lineages[index]))
      fits[lineages[index]] = fits_report(kinds_[index], reported, is_of_change);
  }
  std::set<std::string> signatures;
  for (size_t index = 0; index < seen.size(); ++index) {
    if (fits.at(lineages[index])) signatures.insert(kinds_[index].signature);
  }
  return signatures;
}

void Contest::add(const Sightings& sightings, const ReportedFailure& reported) {
  for (const FailureKind& kind : sightings.kinds) {
    if (known_.insert(kind.signature).second) kinds_.push_back(kind);
  }
  for (const size_t side : {base_side, change_side}) {
    for (const auto& [agent, trials] : sightings.settings.at(side).agents) sides_[side].agents[agent] += trials;
    for (const auto& [signature, agents] : sightings.settings.at(side).by_signature) {
      for (const auto& [agent, count] : agents) sides_[side].by_signature[signature][agent] += count;
    }
  }

  const std::set<std::string> alike = signatures_of(reported);
  CountsByAgent agents;
  counts_ = {};
  for (const size_t side : {base_side, change_side}) {
    for (const auto& [agent, trials] : sides_[side].agents) {
      SideCounts& own = agents[agent][side];
      for (const auto& [signature, counts] : sides_[side].by_signature)
        own.alike += alike.contains(signature) && counts.contains(agent) ? counts.at(agent) : 0;
      own.alike = std::min(own.alike, trials.failures);
      counts_[side].passes += own.passes = trials.runs - trials.failures;
      counts_[side].others += own.others = trials.failures - own.alike;
      counts_[side].alike += own.alike;
    }
  }
  of_alike_ = excess_in(agents, [](const SideCounts& side) { return side.alike; });
  of_others_ = excess_in(agents, [](const SideCounts& side) { return side.others; });
  of_all_ = excess_in(agents, [](const SideCounts& side) { return side.alike + side.others; });
  const auto other = std::find_if(kinds_.begin(), kinds_.end(), [&](const FailureKind& kind) {
    return !alike.contains(kind.signature) && sides_[change_side].by_signature.contains(kind.signature);
  });
  other_title_ = other == kinds_.end() ? "" : other->title;
}

// Newcombe's bound for a difference. A run that failed in another way may never have got as far as the reported
// failure, so it is left out.
bool Contest::adds_less_than(double margin) const {
  const int64_t with = change().passes + change().alike;
  const int64_t without = base().passes + base().alike;
  if (with == 0 || without == 0) return false;
  const double rate_with = static_cast<double>(change().alike) / static_cast<double>(with);
  const double rate_without = static_cast<double>(base().alike) / static_cast<double>(without);
  const double doubt = std::hypot(rate_interval(change().alike, with).high - rate_with,
                                  rate_without - rate_interval(base().alike, without).low);
  return rate_with - rate_without + doubt < margin;
}

}  // namespace grinder
