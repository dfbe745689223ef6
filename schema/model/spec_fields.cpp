#include "schema/model/spec_fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/model/duration.hpp"
#include "schema/model/label_expression.hpp"
#include "schema/model/parameters.hpp"
#include "schema/model/search.hpp"
#include "schema/model/seeds.hpp"

namespace grinder {
namespace {

enum class Scope : uint8_t { grind, variant };

Json fields_of(const Field& object, Scope scope);

Json flag(const Field& field) {
  return field.flag();
}

Json text(const Field& field) {
  if (field.text().empty()) field.expected("text that is not empty");
  return field.json();
}

Json title(const Field& field) {
  field.text(1000);
  return text(field);
}

// One item may stand for a list of one.
Json list(const Field& field) {
  if (field.json().as<std::string>() != nullptr) return Json::Array{text(field)};
  for (const Field& item : field.items()) text(item);
  return field.json();
}

template <int64_t low, int64_t high>
Json integer(const Field& field) {
  return field.integer(low, high);
}

Json duration_or_zero(const Field& field) {
  constexpr Seconds year = 365 * 86400;
  const auto* typed = field.json().as<std::string>();
  const std::optional<Seconds> seconds = typed != nullptr ? parse_duration(*typed) : field.number(0, year);
  if (!seconds || *seconds > year) field.expected("a time such as 90, 1.5s, 10m or 2h, up to a year");
  return *seconds == std::floor(*seconds) ? Json(static_cast<int64_t>(*seconds)) : Json(*seconds);
}

Json duration(const Field& field) {
  Json seconds = duration_or_zero(field);
  if (seconds.number() == 0) field.expected("a time above zero");
  return seconds;
}

Json command(const Field& field) {
  const Strings words = field.texts();
  if (words.empty() || words[0].empty()) field.expected("a program and its arguments");
  return words;
}

Json expression(const Field& field) {
  const std::string typed = field.text();
  try {
    LabelExpression::parse(typed);
  } catch (const BadInput& error) {
    field.refuse(error.what());
  }
  return typed;
}

Json spread(const Field& field) {
  const std::string word = lower_case(field.text());
  if (word != "even" && word != "each") field.expected(R"("even" or "each")");
  return word;
}

Json tool(const Field& field) {
  const std::string name = lower_case(field.text());
  for (const char* known : {"memcheck", "helgrind", "drd", "cachegrind", "callgrind"}) {
    if (name == known) return name;
  }
  field.expected("memcheck, helgrind, drd, cachegrind or callgrind");
}

Json parameters(const Field& field) {
  return parse_parameters(field);
}

Json secrets(const Field& field) {
  Json names = list(field);
  for (const Json& name : names.items()) {
    if (const std::string problem = problem_with_parameter(name.text()); !problem.empty()) field.refuse(problem);
  }
  return names;
}

Json target_name(const Field& field) {
  return parse_name(field);
}

Json search(const Field& field) {
  parse_search(field);
  return field.json();
}

Json stop_rules(const Field& field) {
  Json rules = Json::object();
  for (const auto& [name, rule] : field.members()) {
    if (!rule) continue;
    if (name == "failures" || name == "passes") {
      rules.set(name, rule.integer(1, max_runs));
    } else if (name == "seconds") {
      rules.set(name, duration(rule));
    } else if (name == "decided") {
      rules.set(name, rule.flag());
    } else {
      rule.refuse("unknown field; the stop rules are failures, passes, seconds and decided");
    }
  }
  return rules;
}

Json environment(const Field& field) {
  for (const auto& [name, value] : field.members()) {
    if (name.empty() || name.find('=') != std::string::npos || printable(name) != name) {
      value.refuse("this cannot be the name of a variable");
    }
  }
  return field.text_map();
}

Json blob(const Field& field) {
  const std::string name = field.text();
  if (!name.starts_with(blob_prefix) || !is_sha256_hex(name.substr(blob_prefix.size()))) {
    field.expected("\"sha256:\" and the hash of an upload");
  }
  return name;
}

Json pins(const Field& field) {
  for (const auto& [url, hash] : field.members()) blob(hash);
  return field.text_map();
}

Json downloads(const Field& field) {
  for (const auto& [name, url] : field.members()) {
    if (name.empty() || name == "." || name == ".." || name.find('/') != std::string::npos || printable(name) != name) {
      url.refuse("the name must be that of one directory");
    }
    text(url);
  }
  return field.text_map();
}

// It reaches git as an argument, so it must not look like an option.
Json git_word(const Field& field) {
  if (field.text().starts_with('-')) field.expected("text that does not start with a dash");
  return text(field);
}

Json variants(const Field& field) {
  Json checked = Json::array();
  std::set<std::string> names;
  if (field.items().size() >= max_variants) {
    field.refuse(fmt::format("the limit is {} variants, default included", max_variants));
  }
  for (const Field& variant : field.items()) {
    const std::string name = parse_name(variant["name"]);
    if (name == baseline_name) variant["name"].refuse("\"default\" is the baseline, which the other fields describe");
    if (!names.insert(name).second) variant["name"].refuse(fmt::format("two variants are named \"{}\"", name));
    checked.push(fields_of(variant, Scope::variant));
  }
  return checked;
}

struct Rule {
  std::string_view name;
  Scope scope;
  Json (*check)(const Field&);
};

constexpr int64_t largest_exact_in_javascript = (int64_t{1} << 53) - 1;

constexpr auto rules = std::to_array<Rule>({
    {"command", Scope::grind, command},
    {"name", Scope::variant, title},
    {"runs", Scope::grind, integer<1, max_runs>},
    {"on", Scope::grind, expression},
    {"queue", Scope::grind, flag},
    {"spread", Scope::grind, spread},
    {"agent_wait", Scope::grind, duration_or_zero},
    {"max_parallel", Scope::grind, integer<1, 1'000'000>},
    {"stop", Scope::grind, stop_rules},
    {"priority", Scope::grind, integer<-1'000'000, 1'000'000>},
    {"seed", Scope::grind, integer<0, largest_exact_in_javascript>},
    {"run_seed", Scope::grind, integer<lowest_run_seed, highest_run_seed>},
    {"reports", Scope::grind, list},
    {"keep", Scope::grind, list},
    {"fail_on", Scope::grind, list},
    {"require", Scope::grind, list},
    {"pins", Scope::grind, pins},
    {"variants", Scope::grind, variants},
    {"target", Scope::grind, target_name},
    {"as_saved", Scope::grind, flag},
    {"same_build", Scope::grind, flag},
    {"search", Scope::grind, search},
    {"secrets", Scope::grind, secrets},
    {"parallel", Scope::variant, integer<1, max_slots>},
    {"timeout", Scope::variant, duration},
    {"silence", Scope::variant, duration},
    {"env", Scope::variant, environment},
    {"clean_env", Scope::variant, flag},
    {"before", Scope::variant, text},
    {"after", Scope::variant, text},
    {"wrap", Scope::variant, list},
    {"isolate_net", Scope::variant, flag},
    {"dir", Scope::variant, text},
    {"ship", Scope::variant, blob},
    {"shipped_from", Scope::variant, text},
    {"git", Scope::variant, git_word},
    {"ref", Scope::variant, git_word},
    {"commit", Scope::variant, git_word},
    {"tree", Scope::variant, blob},
    {"downloads", Scope::variant, downloads},
    {"setup", Scope::variant, text},
    {"shared", Scope::variant, flag},
    {"parameters", Scope::variant, parameters},
    {"tool", Scope::variant, tool},
    {"tool_args", Scope::variant, list},
    {"jit", Scope::variant, list},
    {"cpus", Scope::variant, integer<1, 1024>},
    {"noise", Scope::variant, flag},
});

const Rule* rule_named(std::string_view name) {
  const auto* rule = std::find_if(rules.begin(), rules.end(), [&](const Rule& known) { return known.name == name; });
  return rule == rules.end() ? nullptr : rule;
}

Json fields_of(const Field& object, Scope scope) {
  Json checked = Json::object();
  for (const auto& [name, field] : object.members()) {
    const Rule* rule = rule_named(name);
    if (rule == nullptr) {
      field.refuse(rule_named(lower_case(name)) != nullptr ? "unknown field; names are in lower case"
                                                           : "unknown field");
    }
    if (scope == Scope::variant && rule->scope == Scope::grind)
      field.refuse("it sets the whole grind, not one variant");
    if (field) checked.set(name, rule->check(field));
  }
  std::string source;
  for (const char* name : {"dir", "ship", "git"}) {
    if (checked[name].is_null()) continue;
    if (!source.empty()) object[name].refuse("runs start in one place, and " + source + " is also given");
    source = name;
  }
  return checked;
}

void drop_replaced_source(Json& spec, const Json& changes) {
  const auto changed = [&](std::string_view name) { return !changes[name].is_null(); };
  const auto drop = [&](std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) spec.erase(name);
  };
  if (changed("dir") || changed("ship")) drop({"dir", "ship", "shipped_from", "git", "ref", "commit", "tree"});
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
  if (rule_named(name) == nullptr) throw BadInput("unset", fmt::format("a spec has no field \"{}\"", name));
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

}  // namespace

Json checked_fields(const Json& document) {
  return fields_of(Field(document), Scope::grind);
}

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
    } else if (value.as<Json::Array>() != nullptr && name != "command") {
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
    const Json paths = list(unset);
    for (const Json& path : paths.items()) unset_field(spec, path.text());
  }
  Json changes = request;
  for (const char* name : {"unset", "where_failed", "run"}) changes.erase(name);
  spec.erase("seed");
  spec.erase("same_build");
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
  for (const Rule& rule : rules) {
    if (rule.name == "search" || rule.name == "as_saved" || before[rule.name] == after[rule.name]) continue;
    found.push(Json::object({{"field", rule.name}, {"from", before[rule.name]}, {"to", after[rule.name]}}));
  }
  return found;
}

}  // namespace grinder
