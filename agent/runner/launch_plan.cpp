#include "agent/runner/launch_plan.hpp"

#include "schema/model/placeholders.hpp"

namespace grinder {

std::string with_run_values(std::string_view text, const RunPlace& place) {
  return expand(text, [&](std::string_view name) -> std::optional<std::string> {
    if (name == "run") return std::to_string(place.run.run);
    if (name == "seed") return std::to_string(place.run.seed);
    if (name == "out") return place.out;
    if (name == "tmp") return place.tmp;
    if (name == "port") return std::to_string(place.port);
    if (name == "slot") return std::to_string(place.slot);
    return label_placeholder(name, place.machine);
  });
}

Strings arguments_for(const Spec& spec, const Variant& variant, const RunPlace& place) {
  Strings arguments;
  for (const Strings* words : {&variant.wrap, &spec.command}) {
    for (const std::string& word : *words) arguments.push_back(with_run_values(word, place));
  }
  return arguments;
}

Environment environment_for(const Variant& variant, const RunPlace& place, const Environment& inherited, const std::string& directory) {
  Environment environment;
  if (!variant.clean_env) {
    environment = inherited;
    environment["PWD"] = directory;
  } else if (const auto path = inherited.find("PATH"); path != inherited.end()) {
    environment.insert(*path);
  }
  environment["GRINDER_RUN"] = std::to_string(place.run.run);
  environment["GRINDER_SEED"] = std::to_string(place.run.seed);
  environment["GRINDER_OUT"] = place.out;
  environment["GRINDER_PORT"] = std::to_string(place.port);
  environment["GRINDER_SLOT"] = std::to_string(place.slot);
  environment["GRINDER_AGENT"] = place.machine.name;
  environment["GRINDER_VARIANT"] = variant.name;
  environment["TMPDIR"] = place.tmp;
  for (const auto& [name, value] : variant.env) environment[name] = with_run_values(value, place);
  return environment;
}

}  // namespace grinder
