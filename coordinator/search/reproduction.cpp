#include "coordinator/search/reproduction.hpp"

namespace grinder {

void Reproduction::observe(const Observation& run) {
  if (!is_counted(run.outcome)) return;
  if (!is_failure(run.outcome)) {
    ++agents_[run.agent].runs;
    return;
  }
  ++other_failures_;
  if (!run.signature.starts_with(group_)) return;
  Strings& agents = sightings_[run.signature];
  agents.push_back(run.agent);
  if (agents.size() < 2) return;
  group_ = run.signature;
  for (const std::string& agent : agents) agents_[agent] += {1, 1};
  other_failures_ -= 2;
  done_ = true;
}

Trials Reproduction::seen() const {
  Trials sum;
  for (const auto& [agent, trials] : agents_) {
    if (trials.failures > 0) sum += trials;
  }
  return sum;
}

std::optional<bool> Reproduction::verdict_on(const Observation& run) {
  const bool shows_it = is_failure(run.outcome) && run.signature.starts_with(group_);
  if (shows_it && !has_failed_on(run.agent)) agents_[run.agent].failures = 1;
  if (is_failure(run.outcome) && !shows_it) ++other_failures_;
  if (!has_failed_on(run.agent) || (!shows_it && run.outcome != Outcome::pass)) return std::nullopt;
  return shows_it;
}

void Reproduction::teach(ChangePoint& beliefs, size_t bad_candidate) const {
  const Trials trials = seen();
  beliefs.observe(bad_candidate, true, trials.failures);
  beliefs.observe(bad_candidate, false, trials.runs - trials.failures);
}

Json Reproduction::findings() const {
  Strings agents;
  for (const auto& [agent, trials] : agents_) {
    if (trials.failures > 0) agents.push_back(agent);
  }
  return Json::object(
      {{"group", group_}, {"agents", agents}, {"other_failures", other_failures_}, {"reproduced", is_done()}});
}

std::optional<size_t> most_telling(const ChangePoint& beliefs, const std::vector<bool>& allowed) {
  const std::vector<double> gains = beliefs.gains();
  std::optional<size_t> best;
  for (size_t candidate = 0; candidate < gains.size(); ++candidate) {
    if (allowed[candidate] && (!best || gains[candidate] > gains[*best])) best = candidate;
  }
  return best;
}

}  // namespace grinder
