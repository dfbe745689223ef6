#include "coordinator/targets/target.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/targets/aqavit.hpp"
#include "coordinator/targets/stray_placeholders.hpp"
#include "schema/base/error.hpp"
#include "schema/model/placeholders.hpp"
#include "schema/model/scheduling_parameters.hpp"
#include "schema/model/spec.hpp"
#include "schema/model/spec_changes.hpp"
#include "schema/model/spec_fields.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

// For `run --from-report`.
constexpr auto case_parameters = std::to_array<std::string_view>({"CASE", "CASE_SUITE", "CASE_NAME"});

bool is_standard(std::string_view name) {
  return is_scheduling_parameter(name) ||
         std::find(case_parameters.begin(), case_parameters.end(), name) != case_parameters.end();
}

using Filling = SpecField::Filling;
using Trigger = SpecField::Trigger;

// A name that is not in the table is that of a part of a field, such as stop.failures.
Filling filling_of(std::string_view name) {
  // A tag or a candidate may look like a number.
  if (is_among(name, "good bad values items group")) return Filling::filled_as_text;
  const SpecField* field = spec_field(name);
  return field == nullptr ? Filling::filled_as_json : field->filling;
}

Trigger trigger_access_to(std::string_view name) {
  const SpecField* field = spec_field(name);
  return field == nullptr ? Trigger::no_trigger : field->trigger;
}

// Null for text that comes to nothing, so that the field is unset.
Json filled(std::string_view field, const Json& value, const Parameters& parameters) {
  if (filling_of(field) == Filling::filled_per_run) return value;
  if (value.as<Json::Object>() != nullptr) {
    Parameters own = parameters;
    for (const auto& [name, text] : value["parameters"].members()) own[name] = text.text();
    Json fields = Json::object();
    for (const auto& [name, member] : value.members()) fields.set(name, filled(name, member, own));
    return fields;
  }
  if (value.as<Json::Array>() != nullptr) {
    Json items = Json::array();
    for (const Json& item : value.items()) {
      if (Json result = filled(field, item, parameters); !result.is_null()) items.push(std::move(result));
    }
    return items;
  }
  const std::string text = with_parameters(value.text(), parameters);
  if (text == value.text()) return value;
  if (text.empty()) return {};
  if (field == "name") return trimmed(text).empty() ? Json() : Json(shortened(printable(trimmed(text)), 1000));
  if (filling_of(field) == Filling::filled_as_text) return text;
  if (is_among(lower_case(text), "true false")) return lower_case(text) == "true";
  return to_integer(trimmed(text)) ? Json(to_integer(trimmed(text))) : Json(text);
}

Json spec_with(const Target& target, Parameters parameters, const Platforms& platforms, Strings& warnings) {
  const std::string text = target.spec.dump();
  for (const FormField& field : form_of(target)) {
    if (text.find("{{" + field.name + "}}") != std::string::npos) parameters.try_emplace(field.name);
  }
  for (const std::string_view name : case_parameters) {
    if (text.find(fmt::format("{{{{{}}}}}", name)) != std::string::npos) parameters.try_emplace(std::string(name));
  }
  // By themselves first, so that a bad one is named even where the spec uses it in a field.
  Json nothing = Json::object();
  Strings repeated;
  apply_grinder_parameters(nothing, parameters, platforms, repeated);
  Json spec = checked_fields(filled("", target.spec, parameters));
  apply_grinder_parameters(spec, parameters, platforms, warnings);
  if (spec["name"].is_null()) spec.set("name", target.name);
  spec.set("target", target.name).set("parameters", parameters);
  return spec;
}

// The given parameters that it takes. An empty one is unset, and so is back at its default.
Parameters accepted(const Target& target, const Field& given, bool standard_too, Strings& warnings) {
  Json::Object known;
  Strings ignored;
  std::map<std::string, Strings> without_effect;  // By the reason.
  for (const auto& [name, value] : given ? given.members() : std::vector<std::pair<std::string, Field>>()) {
    const bool is_empty = !value || value.json() == Json("");
    if (target.defaults.contains(name) || (standard_too && is_standard(name))) {
      known.emplace_back(name,
                         is_empty && target.defaults.contains(name) ? Json(target.defaults.at(name)) : value.json());
    } else if (!is_empty) {
      const std::string text = value.json().as<std::string>() != nullptr ? value.text() : value.json().dump();
      const std::string reason = target.spec["harness"].text() != aqavit_harness
                                     ? ""
                                     : aqavit::why_without_effect(name, text, given["BUILD_LIST"].json().text());
      if (reason.empty()) ignored.push_back(shortened(printable(name), 100));
      if (!reason.empty() && lower_case(text) != "false" && text != "0") without_effect[reason].push_back(name);
    }
  }
  for (const auto& [reason, names] : without_effect)
    warnings.push_back(
        fmt::format("{} {} no effect here: {}", join(names, ", "), names.size() == 1 ? "has" : "have", reason));
  if (!ignored.empty())
    warnings.push_back(
        fmt::format("ignored, since target {} has no such parameter: {}", target.name, list_some(ignored, 100)));
  return parse_parameters(Field(Json(known), given.path()));
}

Parameters over(Parameters parameters, const Parameters& changes, const Target& target) {
  for (const auto& [name, value] : changes) parameters[name] = value;
  std::erase_if(parameters, [&](const auto& parameter) {
    return parameter.second.empty() && !target.defaults.contains(parameter.first);
  });
  return parameters;
}

std::string ref_pattern_in(const Field& field) {
  static const Pattern pattern{R"(\Arefs/[\w./+-]*\*?[\w./+-]*\z)"};
  if (!pattern.found_in(field.text(200)))
    field.expected("a ref's full name with at most one *, such as refs/pull/*/head");
  return field.text();
}

// The request without its own parameters, and with only declared ones in its variants.
Json other_changes(const Target& target, const Json& request, Strings& warnings) {
  Json changes = request;
  changes.erase("parameters");
  Json::Array variants;
  for (const Field& variant :
       request["variants"].is_null() ? std::vector<Field>() : Field(request)["variants"].items()) {
    variants.push_back(variant.json());
    if (variant["parameters"])
      variants.back().set("parameters", accepted(target, variant["parameters"], false, warnings));
  }
  if (!variants.empty()) changes.set("variants", variants);
  return changes;
}

}  // namespace

Target parse_target(const std::string& name, const Json& definition) {
  const auto is_allowed = [](unsigned char c) {
    return c < 0x80 && (std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.');
  };
  if (name.empty() || name.size() > 200 || name[0] == '.' || name[0] == '-' ||
      !std::all_of(name.begin(), name.end(), is_allowed)) {
    throw BadInput(
        "name",
        "a target's name has up to 200 letters, digits, _, - and dots, and starts with neither of the last two");
  }
  Target target{name};
  for (const auto& [key, field] : Field(definition).members()) {
    // What GET adds is let through, so that a target can be read, edited and saved.
    if (!field || is_among(key, "name form updated_at revision warnings")) continue;
    if (key == "spec") {
      field.members();
      target.spec = field.json();
    } else if (key == "parameters") {
      target.defaults = parse_parameters(field);
    } else if (key == "description") {
      target.description = field.text(10'000);
    } else if (key == "gate") {
      target.gate = field.flag();
    } else if (key == "case_parameter") {
      target.case_parameter = field.text();
    } else if (key == "triage_refs") {
      for (const Field& item : field.items(50)) target.triage_refs.push_back(ref_pattern_in(item));
    } else {
      field.refuse("unknown field; a target has spec, parameters, description, gate, case_parameter and triage_refs");
    }
  }
  return target;
}

Target load_target(const std::string& name, const Json& stored) {
  return {.name = name,
          .spec = stored["spec"],
          .defaults = stored["parameters"].text_map(),
          .description = stored["description"].text(),
          .gate = stored["gate"].flag(),
          .case_parameter = stored["case_parameter"].text(),
          .triage_refs = stored["triage_refs"].texts()};
}

Json definition_of(const Target& target) {
  Json definition = Json::object({{"spec", target.spec},
                                  {"parameters", target.defaults},
                                  {"description", target.description},
                                  {"gate", target.gate},
                                  {"case_parameter", text_or_null(target.case_parameter)}});
  return target.triage_refs.empty() ? definition : definition.set("triage_refs", target.triage_refs);
}

Json check_target(const Target& target, const Platforms& platforms) {
  if (target.spec.is_null()) throw BadInput("spec", "it is missing");
  if (!target.spec["parameters"].is_null())
    throw BadInput("spec.parameters", "declare them beside the spec, in \"parameters\"");
  for (const char* field : {"target", "as_saved", "same_build", "control", "setup_family", "fetching"}) {
    if (!target.spec[field].is_null()) throw BadInput(std::string("spec.") + field, "a target cannot have this");
  }
  if (target.spec["search"]["kind"].text() == "verify")
    throw BadInput("spec.search", "a verification is started from its baseline");
  if (!target.case_parameter.empty() && !target.defaults.contains(target.case_parameter) &&
      !is_standard(target.case_parameter)) {
    throw BadInput("case_parameter", "the target has no such parameter");
  }
  // Each use will name the case, so options that need one are checked as if it had.
  Parameters parameters = target.defaults;
  for (const std::string_view name : case_parameters) {
    const bool is_the_case = target.spec["case"].text().find(fmt::format("{{{{{}}}}}", name)) != std::string::npos;
    if (is_the_case && parameters[std::string(name)].empty()) parameters[std::string(name)] = "case";
  }
  Strings warnings;
  return spec_with(target, parameters, platforms, warnings);
}

std::vector<FormField> form_of(const Target& target) {
  std::vector<FormField> form;
  for (const auto& [name, value] : target.defaults) {
    if (!is_scheduling_parameter(name)) form.push_back({name, value, "", is_among(value, "true false")});
  }
  for (const auto& [name, description] : scheduling_parameters) {
    const auto declared = target.defaults.find(std::string(name));
    form.push_back({std::string(name), declared == target.defaults.end() ? "" : declared->second,
                    std::string(description), name.starts_with("EXIT_"),
                    name == "PARALLEL" ? Strings{"None", "NodesByIterations", "Dynamic"} : Strings(), true});
  }
  return form;
}

Strings warnings_of(const Target& target) {
  Strings names;
  for (const FormField& field : form_of(target)) names.push_back(field.name);
  names.insert(names.end(), case_parameters.begin(), case_parameters.end());
  return stray_placeholder_warnings(target.spec, names, Strays::all);
}

Resolved resolve(const Target& target, const Json& request, const Platforms& platforms) {
  Resolved resolved;
  const Parameters given = accepted(target, Field(request)["parameters"], true, resolved.warnings);
  resolved.spec = spec_with(target, over(target.defaults, given, target), platforms, resolved.warnings);
  resolved.changes = other_changes(target, request, resolved.warnings);
  return resolved;
}

Resolved resolve_again(const Target& target, const Json& old_spec, const Json& request, const Platforms& platforms) {
  Resolved resolved{old_spec};
  const Parameters given = accepted(target, Field(request)["parameters"], true, resolved.warnings);
  resolved.changes = other_changes(target, request, resolved.warnings);
  if (given.empty()) return resolved;
  resolved.changes.set("parameters", given);
  // Only what the change of parameters changes is touched, whatever has become of the target since.
  const Parameters old = old_spec["parameters"].text_map();
  Strings already_given;
  const Json before = spec_with(target, old, platforms, already_given);
  const Json after = spec_with(target, over(old, given, target), platforms, resolved.warnings);
  const Json changed = differences(before, after);
  for (const Json& change : changed.items()) {
    const std::string& field = change["field"].text();
    if (field == "parameters") continue;
    resolved.spec.erase(field);
    if (!change["to"].is_null()) resolved.spec.set(field, change["to"]);
  }
  return resolved;
}

std::string parameter_for_case(const Target& target) {
  const std::string text = target.spec.dump();
  const auto is_used = [&](const std::string& name) {
    return target.defaults.contains(name) || text.find("{{" + name + "}}") != std::string::npos;
  };
  return !target.case_parameter.empty() ? target.case_parameter : is_used("CASE") || is_used("CASE_NAME") ? "CASE" : "";
}

Parameters parameters_of_case(const std::string& name, const std::string& suite, const std::string& short_name,
                              const std::string& parameter) {
  Parameters parameters = {{"CASE", name}, {"CASE_SUITE", suite}, {"CASE_NAME", short_name}};
  parameters.try_emplace(parameter, name);
  return parameters;
}

Parameters parameters_of_case(const std::string& name, const std::string& parameter) {
  const size_t dot = name.rfind('.', name.find_first_of("[( "));
  if (dot == std::string::npos) return parameters_of_case(name, "", name, parameter);
  return parameters_of_case(name, name.substr(0, dot), name.substr(dot + 1), parameter);
}

bool could_be_option(const std::string& name, const std::string& parameter) {
  return starts_like_option(name) ||
         (!parameter.empty() && starts_like_option(parameters_of_case(name, parameter).at("CASE_NAME")));
}

std::string field_beyond_target(const Json& request) {
  for (const auto& [name, value] : request.members()) {
    // These are not fields of a spec. They choose among the runs of the grind that is repeated, or say how to verify
    // it.
    if (value.is_null() || is_among(name, "where_failed run variant group below no_control")) continue;
    const Trigger access = trigger_access_to(name);
    if (access == Trigger::no_trigger && name != "unset") return name;
    if (access != Trigger::trigger_by_member && name != "unset") continue;
    for (const Json& item : value.as<Json::Array>() != nullptr ? value.items() : Json::Array{value}) {
      // A trigger token can fix the seed with `run`, so it can undo that.
      if (name == "unset" && item.text() == "run_seed") continue;
      if (name == "unset" && trigger_access_to(split(item.text(), '.')[0]) != Trigger::trigger_unsets_too)
        return item.text().empty() ? name : item.text();
      for (const auto& member : item.members()) {
        if (trigger_access_to(member.first) != Trigger::trigger_varies_too) return name + "." + member.first;
      }
    }
  }
  return "";
}

}  // namespace grinder
