#include "schema/model/machine.hpp"

#include <algorithm>

#include "schema/base/bytes.hpp"

namespace grinder {
namespace {

Strings parse_labels(const Field& field) {
  Strings labels;
  if (!field) return labels;
  for (const Field& item : field.items(1000)) labels.push_back(parse_name(item));
  std::sort(labels.begin(), labels.end());
  labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
  return labels;
}

}  // namespace

bool Machine::answers_to(std::string_view label) const {
  const auto in = [&](const Strings& list) { return std::find(list.begin(), list.end(), label) != list.end(); };
  return label == name || in(labels) || in(aliases);
}

std::optional<std::string> Machine::label_value(std::string_view key) const {
  const std::string prefix = std::string(key) + "=";
  for (const Strings* list : {&labels, &aliases}) {
    for (const std::string& label : *list) {
      if (label.starts_with(prefix)) return label.substr(prefix.size());
    }
  }
  return std::nullopt;
}

MachineId id_of(const Machine& machine) {
  return std::stoll(sha256_hex(to_json(machine).dump()).substr(0, 15), nullptr, 16);
}

Json to_json(const Machine& machine) {
  Json json = Json::object({{"name", machine.name},
                            {"labels", machine.labels},
                            {"aliases", machine.aliases},
                            {"facts", machine.facts},
                            {"tools", machine.tools},
                            {"environment", machine.environment}});
  if (machine.targets_only) json.set("targets_only", true);
  if (!machine.abilities.empty()) json.set("abilities", machine.abilities);
  return json;
}

std::string parse_name(const Field& field) {
  std::string name = field.text(200);
  if (trimmed(name).empty() || printable(name) != name) field.expected("a name without control characters");
  return name;
}

Machine parse_machine(const Field& field) {
  Machine machine{parse_name(field["name"]), parse_labels(field["labels"]), parse_labels(field["aliases"]), {}};
  if (field["facts"]) machine.facts = field["facts"].text_map();
  if (field["facts"].json().dump().size() > 65536) field["facts"].refuse("the limit is 64 KiB");
  machine.tools = parse_labels(field["tools"]);
  machine.abilities = parse_labels(field["abilities"]);
  machine.targets_only = field["targets_only"] && field["targets_only"].flag();
  if (field["environment"]) machine.environment = field["environment"].text_map();
  if (field["environment"].json().dump().size() > (1 << 20)) field["environment"].refuse("the limit is 1 MiB");
  return machine;
}

Machine load_machine(const Json& stored) {
  return {.name = stored["name"].text(),
          .labels = stored["labels"].texts(),
          .aliases = stored["aliases"].texts(),
          .facts = stored["facts"].text_map(),
          .tools = stored["tools"].texts(),
          .environment = stored["environment"].text_map(),
          .targets_only = stored["targets_only"].flag(),
          .abilities = stored["abilities"].texts()};
}

}  // namespace grinder
