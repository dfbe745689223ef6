#include "coordinator/search/reproduction.hpp"

namespace grinder {
namespace {

Strings all_names(const FailureName& name) {
  Strings names = name.aliases;
  names.push_back(name.signature);
  return names;
}

}  // namespace

FailureForm form_of(const Observation& run) {
  return {{run.signature, run.alias.empty() ? Strings() : Strings{run.alias}}, run.title};
}

bool Reproduction::is_asked_for(const FailureForm& form) const {
  return form.name.answers_to(group_.name.signature) ||
         (!group_.title.empty() && likeness_of(form, group_) >= Likeness::reworded);
}

const Reproduction::Sighting* Reproduction::earlier_sighting(const FailureName& name) const {
  for (const std::string& key : all_names(name)) {
    for (auto [entry, end] = sightings_.equal_range(key); entry != end; ++entry) {
      if (same_failure(entry->second.form.name, name)) return &entry->second;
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
  const FailureForm form = form_of(run);
  const FailureName& name = form.name;
  if (!is_asked_for(form)) return;
  const Sighting* earlier = earlier_sighting(name);
  if (earlier == nullptr) {
    for (const std::string& key : all_names(name)) sightings_.emplace(key, Sighting{form, run.agent});
    return;
  }
  group_ = name.aliases.empty() ? earlier->form : form;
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

void Reproduction::note_failure_on(const std::string& agent) {
  if (!has_failed_on(agent)) agents_[agent].failures = 1;
}

std::optional<bool> Reproduction::verdict_on(const Observation& run) {
  const bool shows_it = is_failure(run.outcome) && same_failure(form_of(run).name, group_.name);
  if (shows_it) note_failure_on(run.agent);
  if (is_failure(run.outcome) && !shows_it) ++other_failures_;
  if (!has_failed_on(run.agent) || (!shows_it && run.outcome != Outcome::pass)) return std::nullopt;
  return shows_it;
}

Json Reproduction::findings() const {
  Strings agents;
  for (const auto& [agent, trials] : agents_) {
    if (trials.failures > 0) agents.push_back(agent);
  }
  return Json::object({{"group", group_.name.signature},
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
