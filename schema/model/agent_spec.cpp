#include "schema/model/agent_spec.hpp"

#include <algorithm>
#include <functional>
#include <iterator>

#include "schema/model/spec_changes.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

// This list is history, and never grows.
constexpr std::string_view fields_of_first_release =
    "command name runs on queue spread agent_wait max_parallel stop priority seed run_seed reports keep fail_on "
    "require pins variants target as_saved same_build search secrets parallel timeout silence env clean_env "
    "before after wrap isolate_net dir ship shipped_from git ref commit tree downloads setup shared parameters "
    "tool tool_args jit cpus noise";

bool has(const Strings& sorted, const std::string& name) {
  return std::binary_search(sorted.begin(), sorted.end(), name);
}

Strings sorted(Strings names) {
  std::sort(names.begin(), names.end());
  return names;
}

const Strings& known_to_first_release() {
  static const Strings names = [] {
    const auto words = split(fields_of_first_release, ' ');
    return sorted({words.begin(), words.end()});
  }();
  return names;
}

bool is_hint(std::string_view name) {
  const SpecField* field = spec_field(name);
  return field != nullptr && field->audience == SpecField::Audience::hint_to_agents;
}

// Pinned sources travel as variables, which every agent understands.
Json only_fields(const Json& fields, const std::function<bool(const std::string&)>& is_wanted) {
  Json kept = Json::object();
  for (const auto& [name, value] : fields.members()) {
    if (!is_wanted(name)) continue;
    Json::Array variants;
    for (const Json& variant : name == "variants" ? value.items() : Json::Array())
      variants.push_back(only_fields(variant, is_wanted));
    kept.set(name, name == "variants" ? Json(variants) : value);
  }
  const auto pins = variables_of_sources(fields["sources"]);
  return pins.empty() ? kept : with_changes(kept, Json::object({{"env", pins}}));
}

}  // namespace

Strings own_abilities() {
  Strings names;
  for (const SpecField& field : spec_fields()) {
    if (field.audience == SpecField::Audience::for_agents) names.emplace_back(field.name);
  }
  return sorted(names);
}

const Strings& abilities_of(const Machine& machine) {
  static const Strings of_first_release = [] {
    Strings names = own_abilities();
    std::erase_if(names, [](const std::string& name) { return !has(known_to_first_release(), name); });
    return names;
  }();
  return machine.abilities.empty() ? of_first_release : machine.abilities;
}

Strings abilities_needed(const Spec& spec) {
  const Json::Array& variants = spec.given["variants"].items();
  Strings needed = own_abilities();
  std::erase_if(needed, [&](const std::string& name) {
    if (name == "search") return search_for_agents(spec.given[name]).is_null();
    const auto sets_it = [&](const Json& fields) { return is_set(fields[name]); };
    return !sets_it(spec.given) && std::none_of(variants.begin(), variants.end(), sets_it);
  });
  if (!spec.control) return needed;
  const Strings of_control = abilities_needed(*spec.control);
  Strings both;
  std::set_union(needed.begin(), needed.end(), of_control.begin(), of_control.end(), std::back_inserter(both));
  return both;
}

Strings abilities_lacking(const Strings& needed, const Machine& machine) {
  const Strings& stated = abilities_of(machine);
  Strings lacking;
  std::set_difference(needed.begin(), needed.end(), stated.begin(), stated.end(), std::back_inserter(lacking));
  return lacking;
}

Json spec_for_agents(const Spec& spec) {
  const Strings needed = abilities_needed(spec);
  Json fields = only_fields(spec.given, [&](const std::string& name) { return has(needed, name); });
  if (has(needed, "search")) fields.set("search", search_for_agents(spec.given["search"]));
  if (spec.control) fields.set("control", spec_for_agents(*spec.control));
  return fields;
}

Json spec_for_replay(const Spec& spec) {
  const Strings needed = abilities_needed(spec);
  Json fields = only_fields(
      spec.given, [&](const std::string& name) { return has(needed, name) || has(known_to_first_release(), name); });
  // One run is replayed, and an agent of the first release refuses what it does not know of a search.
  for (const char* name : {"control", "search"}) fields.erase(name);
  if (has(needed, "search")) fields.set("search", search_for_agents(spec.given["search"]));
  return fields;
}

Json hints_for_agents(const Spec& spec) {
  Json hints;
  for (const auto& [name, value] : spec.given.members()) {
    if (is_hint(name)) hints.set(name, value);
  }
  if (const Json of_control = spec.control ? hints_for_agents(*spec.control) : Json(); !of_control.is_null())
    hints.set("control", of_control);
  return hints;
}

Json with_hints(Json spec, const Json& hints) {
  for (const auto& [name, value] : hints.members()) {
    if (is_hint(name)) spec.set(name, value);
    if (name == "control" && !spec[name].is_null()) spec.set(name, with_hints(spec[name], value));
  }
  return spec;
}

}  // namespace grinder
