#include "agent/runner/standing_environments.hpp"

#include <algorithm>
#include <utility>

#include "agent/runner/launch_plan.hpp"

namespace grinder {
namespace {

// Secrets are read for each run. Runs with tools, flags or scripts are too slow to gain from it.
bool can_stand(const Task& task) {
  const Spec& spec = task.grind->spec;
  const Variant& variant = task.variant();
  const Environment own = numbering_of(task.run);
  const auto depends_on_run = [&](const auto& variable) {
    const auto& [name, value] = variable;
    return own.contains(name) || value.find("{{run}}") != std::string::npos ||
           value.find("{{seed}}") != std::string::npos;
  };
  return spec.secrets.empty() && !spec.search.chooses_runs() && variant.tool.empty() && variant.jit.empty() &&
         variant.before.empty() && variant.after.empty() &&
         std::none_of(variant.env.begin(), variant.env.end(), depends_on_run) &&
         std::none_of(variant.parameters.begin(), variant.parameters.end(), depends_on_run);
}

}  // namespace

const StandingEnvironments::Entry* StandingEnvironments::find(const Task& task, const std::string& directory) const {
  const auto found = by_variant_.find(task.run.variant);
  const bool fits = grind_ == task.grind->key && found != by_variant_.end() && found->second.directory == directory;
  return fits ? &found->second : nullptr;
}

void StandingEnvironments::offer(const Task& task, const std::string& directory, const Environment& environment) {
  if (!can_stand(task)) return;
  if (std::exchange(grind_, task.grind->key) != task.grind->key) by_variant_.clear();
  Entry& entry = by_variant_[task.run.variant] = {directory, environment};
  for (const auto& [name, value] : numbering_of(task.run)) entry.variables.erase(name);
  entry.packed = packed(entry.variables);
}

}  // namespace grinder
