#include "agent/runner/setup_inputs.hpp"

#include "schema/model/scheduling_parameters.hpp"

namespace grinder {

Environment setup_environment(const Spec& spec, Variant variant, const RunPlace& place, const Environment& inherited,
                              const std::string& directory) {
  variant.jit.clear();
  Environment environment = environment_for(variant, place, inherited, directory);
  for (const std::string& name : spec.run_only) environment.erase(name);
  return environment;
}

Environment lasting_part(Environment environment, const Spec& spec, const Variant& variant) {
  const auto drop_unless_named = [&](std::string_view name) {
    if (variant.workspace.setup.find(name) == std::string::npos) environment.erase(std::string(name));
  };
  for (const char* name : {"GRINDER_RUN", "GRINDER_SEED", "GRINDER_PORT", "GRINDER_VARIANT"}) drop_unless_named(name);
  for (const auto& [name, meaning] : scheduling_parameters) {
    if (name != "PLATFORM" && variant.parameters.contains(std::string(name))) drop_unless_named(name);
  }
  if (variant.workspace.shared) drop_unless_named("GRINDER_SLOT");
  if (!spec.builds_each_value()) environment.erase("GRINDER_VALUE");
  // The first two are emptied after the set-up. The others are a shell's notes on itself.
  for (const char* name : {"GRINDER_OUT", "TMPDIR", "PWD", "OLDPWD", "SHLVL", "_"}) {
    if (!variant.env.contains(name)) environment.erase(name);
  }
  std::erase_if(environment, [](const auto& variable) {
    return variable.first.starts_with("GRINDER_") && variable.first.ends_with("_PAD");
  });
  return environment;
}

}  // namespace grinder
