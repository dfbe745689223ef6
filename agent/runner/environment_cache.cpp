#include "agent/runner/environment_cache.hpp"

#include <algorithm>
#include <utility>

#include "agent/runner/launch_plan.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

bool sets_field_that_rebuilds(const Json& fields) {
  return std::any_of(fields.members().begin(), fields.members().end(), [](const Json::Member& member) {
    const SpecField* field = spec_field(member.first);
    return is_set(member.second) && (field == nullptr || field->environment == SpecField::RunEnvironment::rebuilt_env);
  });
}

bool can_be_reused(const Task& task) {
  const Json& given = task.grind->spec.given;
  const Variant& variant = task.variant();
  const Environment own = numbering_of(task.run);
  const auto depends_on_run = [&](const auto& variable) {
    const auto& [name, value] = variable;
    return own.contains(name) || value.find("{{run}}") != std::string::npos ||
           value.find("{{seed}}") != std::string::npos;
  };
  return !sets_field_that_rebuilds(given) &&
         (task.run.variant == 0 || !sets_field_that_rebuilds(given["variants"].items()[task.run.variant - 1])) &&
         std::none_of(variant.env.begin(), variant.env.end(), depends_on_run) &&
         std::none_of(variant.parameters.begin(), variant.parameters.end(), depends_on_run);
}

}  // namespace

const EnvironmentCache::Entry* EnvironmentCache::find(const Task& task, const std::string& directory) const {
  const auto found = by_variant_.find(task.run.variant);
  const bool fits = grind_ == task.grind->key && found != by_variant_.end() && found->second.directory == directory;
  return fits ? &found->second : nullptr;
}

void EnvironmentCache::offer(const Task& task, const std::string& directory, const Environment& environment) {
  if (!can_be_reused(task)) return;
  if (std::exchange(grind_, task.grind->key) != task.grind->key) by_variant_.clear();
  Entry& entry = by_variant_[task.run.variant] = {directory, environment};
  for (const auto& [name, value] : numbering_of(task.run)) entry.variables.erase(name);
  entry.packed = packed(entry.variables);
}

}  // namespace grinder
