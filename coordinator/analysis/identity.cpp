#include "coordinator/analysis/identity.hpp"

#include <algorithm>

#include "schema/model/scheduling_parameters.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

bool could_become(std::string_view pattern, std::string_view url) {
  const size_t open = pattern.find("{{");
  if (open == std::string_view::npos) return url == pattern;
  return url.starts_with(pattern.substr(0, open)) &&
         url.ends_with(pattern.substr(std::min(pattern.rfind("}}"), pattern.size() - 2) + 2));
}

}  // namespace

Json identity_of(const Spec& spec, int index) {
  const Variant& variant = spec.variants[index];
  const WorkspaceSpec& workspace = variant.workspace;
  // Parameters that only say how often and where to run change nothing about one run.
  Parameters parameters = variant.parameters;
  std::erase_if(parameters, [&](const auto& parameter) {
    return parameter.second.empty() || (!spec.target.empty() && is_scheduling_parameter(parameter.first)) ||
           (spec.harness == aqavit_harness && is_aqavit_scheduling_parameter(parameter.first));
  });
  // These fields can say one thing in several ways, so they count by what they come to.
  Json fields = spec.fields_of_variant(index);
  fields.set("downloads", workspace.downloads).set("parameters", parameters).set("timeout", variant.timeout);
  fields.set("dir", workspace.dir).set("shared", workspace.shared).set("ship", workspace.blob).erase("tree");

  Json identity = Json::object();
  for (const SpecField& field : spec_fields()) {
    if (field.identity == SpecField::Identity::other_test && is_set(fields[field.name]))
      identity.set(field.name, fields[field.name]);
  }
  return identity;
}

bool is_pinned(const Variant& variant) {
  return !variant.workspace.blob.empty() || !variant.workspace.downloads.empty();
}

Pins pins_of(const Spec& spec, int index) {
  const auto& downloads = spec.variants[index].workspace.downloads;
  Pins pins = spec.pins;
  std::erase_if(pins, [&](const auto& pin) {
    return std::none_of(downloads.begin(), downloads.end(),
                        [&](const auto& download) { return could_become(download.second, pin.first); });
  });
  const Json fields = spec.fields_of_variant(index);
  for (const auto& [name, source] : fields["sources"].members()) pins["source " + name] = source["pin"].text();
  return pins;
}

bool agree(const Pins& one, const Pins& other) {
  return std::all_of(one.begin(), one.end(),
                     [&](const auto& pin) { return !other.contains(pin.first) || other.at(pin.first) == pin.second; });
}

}  // namespace grinder
