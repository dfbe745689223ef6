#include "coordinator/search/reproduction.hpp"

namespace grinder {
namespace {

FailureName failure_in(const Observation& run) {
  return {run.signature, run.alias.empty() ? Strings() : Strings{run.alias}};
}

Strings all_names(const FailureName& name) {
  Strings names = name.aliases;
  names.push_back(name.signature);
  return names;
}

}  // namespace

const Reproduction::Sighting* Reproduction::earlier_sighting(const FailureName& name) const {
  for (const std::string& key : all_names(name)) {
    for (auto [entry, end] = sightings_.equal_range(key); entry != end; ++entry) {
      if (same_failure(entry->second.name, name)) return &entry->second;
    }
  }
  return nullptr;
}

void Reproduction::observe(const Observation& run) {
  if (!is_counted(run.outcome)) return;
  if (!is_failure(run.outcome)) {
    ++agents_[run.agent].runs;
    return;
  }
  ++other_failures_;
  const FailureName name = failure_in(run);
  if (!name.answers_to(group_.signature)) return;
  const Sighting* earlier = earlier_sighting(name);
  if (earlier == nullptr) {
    for (const std::string& key : all_names(name)) sightings_.emplace(key, Sighting{name, run.agent});
    return;
  }
  group_ = name.aliases.empty() ? earlier->name : name;
  for (const std::string& agent : {earlier->agent, run.agent}) agents_[agent] += {1, 1};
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
  const bool shows_it = is_failure(run.outcome) && same_failure(failure_in(run), group_);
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
  return Json::object({{"group", group_.signature},
                       {"agents", agents},
                       {"other_failures", other_failures_},
                       {"reproduced", is_done()}});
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
