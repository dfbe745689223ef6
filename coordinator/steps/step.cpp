#include "coordinator/steps/step.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "schema/model/spec_changes.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

constexpr std::array<std::pair<const char*, Strings Conditions::*>, 4> listed_conditions = {
    {{"chaos", &Conditions::chaos},
     {"pause_at", &Conditions::pause_at},
     {"preceded_by", &Conditions::preceded_by},
     {"jit", &Conditions::jit}}};

// A variant cannot take back a list that it inherits, so the baseline has only those that all the settings share.
Conditions baseline_of(const Step& step) {
  Conditions shared = step.settings.at(0).conditions;
  for (const auto& [name, list] : listed_conditions) {
    for (const Setting& setting : step.settings) {
      if (setting.conditions.*list != shared.*list) (shared.*list).clear();
    }
  }
  return shared;
}

Json fields_beyond(const Conditions& own, const Conditions& inherited, int64_t width) {
  Json fields = Json::object();
  for (const auto& [name, list] : listed_conditions) {
    if (own.*list != inherited.*list) fields.set(name, own.*list);
  }
  if (own.company != inherited.company) fields.set("parallel", own.company ? width : 1);
  if (own.shuffle != inherited.shuffle) fields.set("shuffle", own.shuffle);
  if (own.alone != inherited.alone) fields.set("alone", own.alone);
  if (own.tool != inherited.tool) fields.set("tool", own.tool);
  return fields;
}

Json stop_json(const StopRules& stop) {
  Json rules = Json::object();
  if (stop.failures) rules.set("failures", stop.failures);
  if (stop.passes) rules.set("passes", stop.passes);
  if (stop.seconds) rules.set("seconds", stop.seconds);
  return rules;
}

}  // namespace

std::string variant_of(const Step& step, size_t setting) {
  const bool is_baseline = setting == 0 && step.settings[0].conditions == baseline_of(step);
  // Two places may read alike.
  return is_baseline ? std::string(baseline_name)
                     : fmt::format("{} {}", setting + 1, shortened(step.settings.at(setting).name, 120));
}

Json spec_of(const Step& step, const Json& base, int64_t width) {
  const Conditions baseline = baseline_of(step);
  Json spec = with_changes(Json(base).set("parallel", 1), fields_beyond(baseline, {}, width));
  Json variants;
  for (size_t index = 0; index < step.settings.size(); ++index) {
    const Conditions& own = step.settings[index].conditions;
    Json variant = fields_beyond(own, baseline, width).set("name", variant_of(step, index));
    // An inherited limit grows with a variant's slowdown. Pauses do not count towards it, so each hang would only cost
    // more.
    if (step.timeout && own.is_provoked()) variant.set("timeout", step.timeout);
    if (variant["name"].text() != baseline_name) variants.push(std::move(variant));
  }
  if (!variants.is_null()) spec.set("variants", variants);
  spec.set("runs", step.runs);
  if (step.stop.any()) spec.set("stop", stop_json(step.stop));
  if (step.each) spec.set("spread", "each");
  if (!step.on.empty())
    spec.set("on", base["on"].text().empty() ? step.on : fmt::format("({}) && ({})", base["on"].text(), step.on));
  if (!step.test_case.empty()) spec.set("case", step.test_case);
  if (step.timeout) spec.set("timeout", step.timeout);
  if (step.run_seed) spec.set("run_seed", step.run_seed);
  if (step.kind == Step::Kind::narrow_lines)
    return spec.set("search", Json(step.search).set("kind", "narrow").set("items", step.items));
  if (!step.items.empty()) spec.set("items", step.items);
  return spec;
}

Json changes_of(const Step& step) {
  Json changes = step.search;
  return changes.set("runs", step.runs).set("stop", stop_json(step.stop));
}

}  // namespace grinder
