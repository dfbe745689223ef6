#include "schema/model/spec_changes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "schema/base/error.hpp"
#include "schema/model/field_checks.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

void drop_replaced_source(Json& spec, const Json& changes) {
  const auto changed = [&](std::string_view name) { return !changes[name].is_null(); };
  const auto drop = [&](std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) spec.erase(name);
  };
  if (changed("dir") || changed("ship")) drop({"dir", "ship", "shipped_from", "git", "ref", "commit", "tree"});
  if (changed("dir") || changed("git")) drop({"exclude"});
  if (changed("git")) drop({"dir", "ship", "shipped_from"});
  if (changed("git") || changed("ref") || changed("commit")) drop({"commit", "tree"});
}

// A checkout that was pinned for one value of a parameter is not the one for another. `fields` are those of `spec`
// itself, or of one of its variants.
void drop_pins_of_parameters(Json& fields, const Json& spec, const Json& changes) {
  const auto seen = [&](const char* name) { return fields[name].is_null() ? spec[name].text() : fields[name].text(); };
  const std::string source = seen("git") + " " + seen("ref");
  for (const auto& [name, value] : changes["parameters"].members()) {
    const Json& old = fields["parameters"][name].is_null() ? spec["parameters"][name] : fields["parameters"][name];
    if (value == old || source.find("{{" + name + "}}") == std::string::npos) continue;
    fields.erase("commit");
    fields.erase("tree");
  }
}

Json merged_objects(const Json& old, const Json& changes) {
  std::map<std::string, Json> members(old.members().begin(), old.members().end());
  for (const auto& [name, value] : changes.members()) members[name] = value;
  return Json::Object(members.begin(), members.end());
}

Json merged_variants(const Json& spec, const Json& changes) {
  Json::Array all = spec["variants"].items();
  for (const Json& variant : changes.items()) {
    const auto same = std::find_if(all.begin(), all.end(), [&](const Json& v) { return v["name"] == variant["name"]; });
    if (same == all.end()) {
      all.push_back(variant);
    } else {
      drop_pins_of_parameters(*same, spec, variant);
      *same = with_changes(*same, variant);
    }
  }
  return all;
}

// A variant's own pins are of the repository that it inherited, so they go when that changes.
void drop_inherited_pins(Json& spec) {
  Json::Array all = spec["variants"].items();
  for (Json& variant : all) {
    if (!variant["git"].is_null()) continue;
    variant.erase("commit");
    variant.erase("tree");
  }
  if (!all.empty()) spec.set("variants", all);
}

void unset_field(Json& spec, std::string_view path) {
  const size_t dot = path.find('.');
  std::string name = lower_case(path.substr(0, dot));
  std::replace(name.begin(), name.end(), '-', '_');
  if (spec_field(name) == nullptr) throw BadInput("unset", fmt::format("a spec has no field \"{}\"", name));
  if (dot == std::string_view::npos) {
    // What pinned a checkout goes with it.
    if (name == "git") spec.erase("ref");
    if (name == "git" || name == "ref" || name == "commit") drop_replaced_source(spec, Json::object({{"ref", true}}));
    return spec.erase(name);
  }
  const std::string_view key = path.substr(dot + 1);
  Json smaller = spec[name];
  if (name == "variants" && !smaller.is_null()) {
    Json::Array others = smaller.items();
    std::erase_if(others, [&](const Json& variant) { return variant["name"].text() == key; });
    smaller = std::move(others);
  } else if (smaller.as<Json::Object>() != nullptr) {
    smaller.erase(key);
  }
  if (smaller == spec[name]) throw BadInput("unset", fmt::format("{} has no \"{}\"", name, key));
  spec.set(name, std::move(smaller));
}

// What its user asked of a bisection or narrowing, without what the coordinator has worked out.
Json range_of_search(const Json& spec) {
  Json search = spec["search"];
  if (search.is_null() || search["kind"].text() == "verify") return {};
  for (const char* name : {"base", "title"}) search.erase(name);
  if (!search["bad"].is_null()) search.erase("values");
  return search;
}

}  // namespace

Json with_changes(Json spec, const Json& changes) {
  drop_replaced_source(spec, changes);
  if (!changes["git"].is_null()) drop_inherited_pins(spec);
  drop_pins_of_parameters(spec, spec, changes);
  for (const auto& [name, value] : changes.members()) {
    Json merged = value;
    if (name == "variants") {
      merged = merged_variants(spec, value);
    } else if (value.as<Json::Object>() != nullptr && name != "search") {
      merged = merged_objects(spec[name], value);
    } else if (value.as<Json::Array>() != nullptr && name != "command" && name != "chaos") {
      Json::Array items = spec[name].items();
      items.insert(items.end(), value.items().begin(), value.items().end());
      merged = std::move(items);
    }
    spec.set(name, std::move(merged));
  }
  return spec;
}

Json as_seen_by(Json spec, const Json& variant) {
  spec.erase("variants");
  if (!variant["wrap"].is_null()) spec.erase("wrap");
  return with_changes(std::move(spec), variant);
}

Json rerun_of(Json spec, const Json& request) {
  if (const Field unset = Field(request)["unset"]) {
    const Json paths = check::list(unset);
    for (const Json& path : paths.items()) unset_field(spec, path.text());
  }
  Json changes = request;
  for (const char* name : {"unset", "where_failed", "run"}) changes.erase(name);
  for (const char* name : {"seed", "same_build", "control"}) spec.erase(name);
  // The variants' own pins may rest on the parameters too.
  Json::Array variants = spec["variants"].items();
  for (Json& variant : variants) {
    Json inherited = changes["parameters"].is_null() ? Json::object() : Json(checked_fields(changes)["parameters"]);
    for (const auto& [name, own] : variant["parameters"].members()) inherited.erase(name);
    drop_pins_of_parameters(variant, spec, Json::object({{"parameters", inherited}}));
  }
  if (!variants.empty()) spec.set("variants", variants);
  if (!changes["seed"].is_null()) spec.erase("run_seed");
  return with_changes(std::move(spec), checked_fields(changes));
}

Json differences(const Json& before, const Json& after) {
  Json found = Json::array();
  for (const SpecField& field : spec_fields()) {
    const bool is_search = field.name == "search";
    const Json from = is_search ? range_of_search(before) : before[field.name];
    const Json to = is_search ? range_of_search(after) : after[field.name];
    const bool is_bookkeeping = field.name == "control" || field.name == "as_saved" || field.name == "setup_family" ||
                                field.name == "fetching" || field.name == "step_of";
    if (is_bookkeeping || from == to) continue;
    found.push(Json::object({{"field", field.name}, {"from", from}, {"to", to}}));
  }
  return found;
}

}  // namespace grinder
