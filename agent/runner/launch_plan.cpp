#include "agent/runner/launch_plan.hpp"

#include <algorithm>

#include "schema/model/placeholders.hpp"

namespace grinder {
namespace {

constexpr std::string_view jit_placeholder = "{{jit}}";

std::optional<std::string> run_value(std::string_view name, const RunPlace& place) {
  if (name == "run") return std::to_string(place.run.run);
  if (name == "seed") return std::to_string(place.run.seed);
  if (name == "out") return place.out;
  if (name == "tmp") return place.tmp;
  if (name == "port") return std::to_string(place.port);
  if (name == "slot") return std::to_string(place.slot);
  if (name == "value") return place.run.value;
  if (name == "items") return place.items;
  if (place.parameters != nullptr && place.parameters->contains(std::string(name)))
    return place.parameters->at(std::string(name));
  if (name == "case" && !place.test_case.empty()) return place.test_case;
  return label_placeholder(name, place.machine);
}

Strings each_with_run_values(const Strings& words, const RunPlace& place) {
  Strings expanded;
  for (const std::string& word : words) expanded.push_back(with_run_values(word, place));
  // A flag whose parameter is unset is no flag.
  std::erase(expanded, "");
  return expanded;
}

Strings flags_for(const Variant& variant, const RunPlace& place) {
  return jit_flags(each_with_run_values(variant.jit, place));
}

std::string with_all_values(std::string_view text, const Variant& variant, const RunPlace& place) {
  return expand(text, [&](std::string_view name) {
    return name == "jit" ? join(flags_for(variant, place), " ") : run_value(name, place);
  });
}

Strings words_for(const Strings& words, const Variant& variant, const RunPlace& place) {
  Strings expanded;
  for (const std::string& word : words) {
    if (word != jit_placeholder) {
      expanded.push_back(with_all_values(word, variant, place));
      continue;
    }
    for (std::string& flag : flags_for(variant, place)) expanded.push_back(std::move(flag));
  }
  return expanded;
}

// The size of the environment moves instruction counts, so what varies in length is followed by a filler.
void pad(Environment& environment, const std::string& name, size_t width) {
  environment[name + "_PAD"] = std::string(width - std::min(width, environment[name].size()), '.');
}

}  // namespace

std::string with_run_values(std::string_view text, const RunPlace& place) {
  return expand(text, [&](std::string_view name) { return run_value(name, place); });
}

Instruments instruments_for(const Spec& spec, const Variant& variant, const RunPlace& place) {
  const auto is_for_openj9 = [](const Variant& any) {
    return std::any_of(any.jit.begin(), any.jit.end(), is_openj9_flag);
  };
  return {variant.tool, each_with_run_values(variant.tool_args, place), each_with_run_values(variant.jit, place),
          !variant.jit.empty() && std::any_of(spec.variants.begin(), spec.variants.end(), is_for_openj9)};
}

Launch launch_for(const Spec& spec, const Variant& variant, const RunPlace& place, Environment environment) {
  const auto has_jit = [](const std::string& text) { return text.find(jit_placeholder) != std::string::npos; };
  const bool placed =
      std::any_of(spec.command.begin(), spec.command.end(), has_jit) ||
      std::any_of(variant.wrap.begin(), variant.wrap.end(), has_jit) ||
      std::any_of(variant.env.begin(), variant.env.end(), [&](const auto& entry) { return has_jit(entry.second); });
  return {words_for(spec.command, variant, place), std::move(environment), "", placed};
}

Strings wrap_for(const Variant& variant, const RunPlace& place) {
  return words_for(variant.wrap, variant, place);
}

Environment numbering_of(const AssignedRun& run) {
  return {{"GRINDER_RUN", std::to_string(run.run)}, {"GRINDER_SEED", std::to_string(run.seed)}};
}

Environment environment_for(const Variant& variant, const RunPlace& place, const Environment& inherited,
                            const std::string& directory) {
  Environment environment;
  if (!variant.clean_env) {
    environment = inherited;
    environment["PWD"] = directory;
  } else if (const auto path = inherited.find("PATH"); path != inherited.end()) {
    environment.insert(*path);
  }
  for (const auto& [name, value] : numbering_of(place.run)) environment[name] = value;
  environment["GRINDER_OUT"] = place.out;
  environment["GRINDER_PORT"] = std::to_string(place.port);
  environment["GRINDER_SLOT"] = std::to_string(place.slot);
  environment["GRINDER_AGENT"] = place.machine.name;
  environment["GRINDER_VARIANT"] = variant.name;
  environment["TMPDIR"] = place.tmp;
  if (!place.test_case.empty()) environment["GRINDER_CASE"] = place.test_case;
  if (!place.items.empty()) {
    environment["GRINDER_ITEMS"] = place.items;
  } else if (!place.run.value.empty()) {
    environment["GRINDER_VALUE"] = place.run.value;
  }
  if (variant.counts_events()) {
    for (const char* name : {"GRINDER_RUN", "GRINDER_SLOT"}) pad(environment, name, 9);
    for (const char* name : {"GRINDER_AGENT", "GRINDER_VARIANT"}) pad(environment, name, 200);
  }
  for (const auto& [name, value] : variant.parameters) {
    if (value.empty()) {
      environment.erase(name);
    } else {
      environment[name] = value;
    }
  }
  for (const auto& [name, value] : variant.env) environment[name] = with_all_values(value, variant, place);
  return environment;
}

std::vector<int> cores_for(const std::vector<int>& allowed, int wanted, int slot) {
  std::vector<int> cores(std::min<size_t>(wanted, allowed.size()));
  size_t next = static_cast<size_t>(slot - 1) * cores.size();
  for (int& core : cores) core = allowed[next++ % allowed.size()];
  return cores;
}

}  // namespace grinder
