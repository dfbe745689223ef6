#include "schema/model/spec_fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "schema/model/chaos.hpp"
#include "schema/model/field_checks.hpp"
#include "schema/model/seeds.hpp"
#include "schema/model/spec.hpp"

namespace grinder {
namespace {

using Scope = SpecField::Scope;

Json fields_of(const Field& object, Scope scope) {
  Json checked = Json::object();
  for (const auto& [name, field] : object.members()) {
    const SpecField* known = spec_field(name);
    if (known == nullptr) {
      field.refuse(spec_field(lower_case(name)) != nullptr ? "unknown field; names are in lower case"
                                                           : "unknown field");
    }
    if (scope == Scope::each_variant && known->scope == Scope::whole_grind)
      field.refuse("it sets the whole grind, not one variant");
    if (field) checked.set(name, known->check(field));
  }
  std::string source;
  for (const char* name : {"dir", "ship", "git"}) {
    if (checked[name].is_null()) continue;
    if (!source.empty()) object[name].refuse("runs start in one place, and " + source + " is also given");
    source = name;
  }
  return checked;
}

Json checked_variants(const Field& field) {
  Json checked = Json::array();
  std::set<std::string> names;
  if (field.items().size() >= max_variants) {
    field.refuse(fmt::format("the limit is {} variants, default included", max_variants));
  }
  for (const Field& variant : field.items()) {
    const std::string name = parse_name(variant["name"]);
    if (name == baseline_name) variant["name"].refuse("\"default\" is the baseline, which the other fields describe");
    if (!names.insert(name).second) variant["name"].refuse(fmt::format("two variants are named \"{}\"", name));
    checked.push(fields_of(variant, Scope::each_variant));
  }
  return checked;
}

void read_value(const Json& json, bool& value) {
  value = json.flag();
}
void read_value(const Json& json, int& value) {
  value = static_cast<int>(json.integer());
}
void read_value(const Json& json, int64_t& value) {
  value = json.integer();
}
void read_value(const Json& json, double& value) {
  value = json.number();
}
void read_value(const Json& json, std::string& value) {
  value = json.text();
}
void read_value(const Json& json, Strings& value) {
  value = json.texts();
}
void read_value(const Json& json, std::map<std::string, std::string>& value) {
  value = json.text_map();
}
void read_value(const Json& json, Search& value) {
  value = load_search(json);
}

template <class Value>
void read_value(const Json& json, std::optional<Value>& value) {
  if (!json.is_null()) read_value(json, value.emplace());
}

void read_value(const Json& json, StopRules& rules) {
  read_value(json["failures"], rules.failures);
  read_value(json["passes"], rules.passes);
  read_value(json["seconds"], rules.seconds);
  read_value(json["decided"], rules.decided);
}

// Reads a field into a member of Spec, Variant or WorkspaceSpec.
template <auto member>
void into(const Json& json, Spec& spec, Variant& variant) {
  if constexpr (std::is_invocable_v<decltype(member), Spec&>) {
    read_value(json, spec.*member);
  } else if constexpr (std::is_invocable_v<decltype(member), Variant&>) {
    read_value(json, variant.*member);
  } else {
    read_value(json, variant.workspace.*member);
  }
}

std::string hash_in(const Json& blob) {
  return blob.text().substr(std::min(blob.text().size(), blob_prefix.size()));
}

void read_spread(const Json& json, Spec& spec, Variant& /*variant*/) {
  spec.each = json.text() == "each";
}

void read_pins(const Json& json, Spec& spec, Variant& /*variant*/) {
  for (const auto& [url, blob] : json.members()) spec.pins[url] = hash_in(blob);
}

void read_blob(const Json& json, Spec& /*spec*/, Variant& variant) {
  variant.workspace.blob = hash_in(json);
}

void read_control(const Json& json, Spec& spec, Variant& /*variant*/) {
  spec.control = std::make_shared<const Spec>(load_spec(json));
}

Json checked_control(const Field& field) {
  return fields_of(field, Scope::whole_grind);
}

constexpr int64_t largest_exact_in_javascript = (int64_t{1} << 53) - 1;
constexpr auto any_priority = check::integer<-1'000'000, 1'000'000>;
constexpr auto any_seed = check::integer<0, largest_exact_in_javascript>;
constexpr auto any_run_seed = check::integer<lowest_run_seed, highest_run_seed>;

}  // namespace

std::span<const SpecField> spec_fields() {
  using enum SpecField::Scope;
  using enum SpecField::Identity;
  using enum SpecField::Trigger;
  using enum SpecField::Audience;
  using enum SpecField::Filling;
  using enum SpecField::RunEnvironment;
  // clang-format off
  static constexpr auto all = std::to_array<SpecField>({
    {"command", check::command, into<&Spec::command>,
     whole_grind,   other_test, no_trigger,         for_agents,     filled_per_run, reused_env},
    {"name", check::title, into<&Variant::name>,
     each_variant,  same_test,  trigger_varies_too, for_agents,     filled_as_text, reused_env},
    {"runs", check::integer<1, max_runs>, into<&Spec::runs>,
     whole_grind,   same_test,  trigger_unsets_too, not_for_agents, filled_as_json, reused_env},
    {"on", check::expression, into<&Spec::on>,
     whole_grind,   same_test,  trigger_unsets_too, not_for_agents, filled_as_text, reused_env},
    {"queue", check::flag, into<&Spec::queue>,
     whole_grind,   same_test,  trigger_sets,       not_for_agents, filled_as_json, reused_env},
    {"spread", check::spread, read_spread,
     whole_grind,   same_test,  trigger_unsets_too, not_for_agents, filled_as_json, reused_env},
    {"agent_wait", check::duration_or_zero, into<&Spec::agent_wait>,
     whole_grind,   same_test,  trigger_sets,       not_for_agents, filled_as_json, reused_env},
    {"max_parallel", check::integer<1, 1'000'000>, into<&Spec::max_parallel>,
     whole_grind,   same_test,  no_trigger,         for_agents,     filled_as_json, reused_env},
    {"stop", check::stop_rules, into<&Spec::stop>,
     whole_grind,   same_test,  trigger_unsets_too, not_for_agents, filled_as_json, reused_env},
    {"priority", any_priority, into<&Spec::priority>,
     whole_grind,   same_test,  no_trigger,         for_agents,     filled_as_json, reused_env},
    {"seed", any_seed, into<&Spec::seed>,
     whole_grind,   same_test,  trigger_sets,       not_for_agents, filled_as_json, reused_env},
    {"run_seed", any_run_seed, into<&Spec::run_seed>,
     whole_grind,   same_test,  no_trigger,         not_for_agents, filled_as_json, reused_env},
    {"reports", check::list, into<&Spec::reports>,
     whole_grind,   other_test, no_trigger,         for_agents,     filled_per_run, reused_env},
    {"keep", check::list, into<&Spec::keep>,
     whole_grind,   same_test,  no_trigger,         for_agents,     filled_per_run, reused_env},
    {"fail_on", check::list, into<&Spec::fail_on>,
     whole_grind,   other_test, no_trigger,         for_agents,     filled_as_text, reused_env},
    {"require", check::list, into<&Spec::require>,
     whole_grind,   other_test, no_trigger,         for_agents,     filled_as_text, reused_env},
    {"allow_retries", check::flag, into<&Spec::allow_retries>,
     whole_grind,   other_test, no_trigger,         for_agents,     filled_as_json, reused_env},
    {"case", check::title, into<&Spec::test_case>,
     whole_grind,   other_test, trigger_sets,       for_agents,     filled_as_text, rebuilt_env},
    {"pins", check::pins, read_pins,
     whole_grind,   same_test,  no_trigger,         for_agents,     filled_per_run, reused_env},
    {"variants", checked_variants, nullptr,
     whole_grind,   same_test,  trigger_by_member,  for_agents,     filled_as_json, reused_env},
    {"target", check::target_name, into<&Spec::target>,
     whole_grind,   same_test,  trigger_sets,       not_for_agents, filled_as_json, reused_env},
    {"as_saved", check::flag, into<&Spec::as_saved>,
     whole_grind,   same_test,  no_trigger,         for_agents,     filled_as_json, reused_env},
    {"same_build", check::flag, into<&Spec::same_build>,
     whole_grind,   same_test,  trigger_sets,       not_for_agents, filled_as_json, reused_env},
    {"search", check::search, into<&Spec::search>,
     whole_grind,   same_test,  no_trigger,         for_agents,     filled_as_json, rebuilt_env},
    {"control", checked_control, read_control,
     whole_grind,   same_test,  no_trigger,         for_agents,     filled_as_json, reused_env},
    {"secrets", check::variable_names, into<&Spec::secrets>,
     whole_grind,   other_test, no_trigger,         for_agents,     filled_per_run, rebuilt_env},
    {"run_only", check::variable_names, into<&Spec::run_only>,
     whole_grind,   same_test,  no_trigger,         hint_to_agents, filled_per_run, reused_env},
    {"setup_family", check::title, into<&Spec::setup_family>,
     whole_grind,   same_test,  trigger_unsets_too, hint_to_agents, filled_per_run, reused_env},
    {"harness", check::harness, into<&Spec::harness>,
     whole_grind,   same_test,  no_trigger,         not_for_agents, filled_per_run, reused_env},
    {"fetching", check::flag, into<&Spec::fetching>,
     whole_grind,   same_test,  no_trigger,         not_for_agents, filled_per_run, reused_env},
    {"step_of", check::integer<1, largest_exact_in_javascript>, into<&Spec::step_of>,
     whole_grind,   same_test,  no_trigger,         not_for_agents, filled_as_json, reused_env},
    {"items", check::lines, into<&Spec::items>,
     whole_grind,   other_test, no_trigger,         for_agents,     filled_as_text, rebuilt_env},
    {"parallel", check::integer<1, max_slots>, into<&Variant::parallel>,
     each_variant,  other_test, no_trigger,         for_agents,     filled_as_json, reused_env},
    {"timeout", check::duration, into<&Variant::timeout>,
     each_variant,  other_test, trigger_sets,       for_agents,     filled_as_json, reused_env},
    {"silence", check::duration, into<&Variant::silence>,
     each_variant,  other_test, trigger_sets,       for_agents,     filled_as_json, reused_env},
    {"env", check::environment, into<&Variant::env>,
     each_variant,  other_test, no_trigger,         for_agents,     filled_per_run, reused_env},
    {"clean_env", check::flag, into<&Variant::clean_env>,
     each_variant,  other_test, no_trigger,         for_agents,     filled_as_json, reused_env},
    {"before", check::text, into<&Variant::before>,
     each_variant,  other_test, no_trigger,         for_agents,     filled_per_run, rebuilt_env},
    {"after", check::text, into<&Variant::after>,
     each_variant,  other_test, no_trigger,         for_agents,     filled_per_run, rebuilt_env},
    {"wrap", check::list, into<&Variant::wrap>,
     each_variant,  other_test, no_trigger,         for_agents,     filled_per_run, reused_env},
    {"isolate_net", check::flag, into<&Variant::isolate_net>,
     each_variant,  other_test, no_trigger,         for_agents,     filled_as_json, reused_env},
    {"dir", check::text, into<&WorkspaceSpec::dir>,
     each_variant,  other_test, no_trigger,         for_agents,     filled_per_run, reused_env},
    {"ship", check::blob, read_blob,
     each_variant,  other_test, no_trigger,         for_agents,     filled_per_run, reused_env},
    {"shipped_from", check::text, nullptr,
     each_variant,  same_test,  no_trigger,         not_for_agents, filled_as_json, reused_env},
    {"exclude", check::list, nullptr,
     each_variant,  same_test,  no_trigger,         not_for_agents, filled_as_text, reused_env},
    {"git", check::git_word, into<&WorkspaceSpec::git>,
     each_variant,  same_test,  no_trigger,         for_agents,     filled_per_run, reused_env},
    {"ref", check::git_word, into<&WorkspaceSpec::ref>,
     each_variant,  same_test,  no_trigger,         for_agents,     filled_per_run, reused_env},
    {"commit", check::git_word, into<&WorkspaceSpec::commit>,
     each_variant,  same_test,  no_trigger,         for_agents,     filled_per_run, reused_env},
    {"tree", check::blob, read_blob,
     each_variant,  other_test, no_trigger,         for_agents,     filled_per_run, reused_env},
    {"downloads", check::downloads, into<&WorkspaceSpec::downloads>,
     each_variant,  other_test, no_trigger,         for_agents,     filled_per_run, reused_env},
    {"sources", check::sources, nullptr,
     each_variant,  same_test,  no_trigger,         not_for_agents, filled_per_run, reused_env},
    {"setup", check::text, into<&WorkspaceSpec::setup>,
     each_variant,  other_test, no_trigger,         for_agents,     filled_per_run, reused_env},
    {"shared", check::flag, into<&WorkspaceSpec::shared>,
     each_variant,  other_test, no_trigger,         for_agents,     filled_as_json, reused_env},
    {"parameters", check::parameters, into<&Variant::parameters>,
     each_variant,  other_test, trigger_varies_too, for_agents,     filled_per_run, reused_env},
    {"tool", check::tool, into<&Variant::tool>,
     each_variant,  other_test, no_trigger,         for_agents,     filled_as_json, rebuilt_env},
    {"tool_args", check::list, into<&Variant::tool_args>,
     each_variant,  other_test, no_trigger,         for_agents,     filled_per_run, reused_env},
    {"jit", check::list, into<&Variant::jit>,
     each_variant,  other_test, no_trigger,         for_agents,     filled_per_run, rebuilt_env},
    {"cpus", check::integer<1, 1024>, into<&Variant::cpus>,
     each_variant,  other_test, no_trigger,         for_agents,     filled_as_json, reused_env},
    {"noise", check::flag, into<&Variant::noise>,
     each_variant,  other_test, no_trigger,         for_agents,     filled_as_json, reused_env},
    {"alone", check::flag, into<&Variant::alone>,
     each_variant,  other_test, trigger_varies_too, for_agents,     filled_as_json, rebuilt_env},
    {"preceded_by", check::list, into<&Variant::preceded_by>,
     each_variant,  other_test, no_trigger,         for_agents,     filled_as_text, rebuilt_env},
    {"shuffle", check::flag, into<&Variant::shuffle>,
     each_variant,  other_test, trigger_varies_too, for_agents,     filled_as_json, rebuilt_env},
    {"chaos", check::chaos, into<&Variant::chaos>,
     each_variant,  other_test, no_trigger,         for_agents,     filled_as_text, rebuilt_env},
    {"pause_at", check::pause_places, into<&Variant::pause_at>,
     each_variant,  other_test, no_trigger,         for_agents,     filled_as_text, rebuilt_env},
  });
  // clang-format on
  return all;
}

const SpecField* spec_field(std::string_view name) {
  const auto all = spec_fields();
  const auto found = std::find_if(all.begin(), all.end(), [&](const SpecField& field) { return field.name == name; });
  return found == all.end() ? nullptr : &*found;
}

bool is_set(const Json& value) {
  if (value.as<Json::Array>() != nullptr) return !value.items().empty();
  if (value.as<Json::Object>() != nullptr) return !value.members().empty();
  return value.as<bool>() != nullptr ? value.flag() : !value.is_null();
}

Json checked_fields(const Json& document) {
  return fields_of(Field(document), Scope::whole_grind);
}

}  // namespace grinder
