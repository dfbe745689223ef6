#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace grinder {

// The parameters of AQAvit's Grinder job that say how often and where to run. Every target understands them.
inline constexpr auto scheduling_parameters = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"ITERATIONS", "How many runs"},
    {"PLATFORM", "Such as s390x_linux; or several, with commas"},
    {"LABEL", "A label expression, instead of the platform's"},
    {"LABEL_ADDITION", "A label expression that agents must match as well"},
    {"PARALLEL", "NodesByIterations multiplies ITERATIONS by NUM_MACHINES"},
    {"NUM_MACHINES", "With PARALLEL; 20 at most"},
    {"TIME_LIMIT", "Hours after which no run starts"},
    {"EXIT_FAILURE", "Stop at the first failure"},
    {"EXIT_SUCCESS", "Stop at the first pass"},
});

inline bool is_scheduling_parameter(std::string_view name) {
  return std::any_of(scheduling_parameters.begin(), scheduling_parameters.end(),
                     [&](const auto& known) { return known.first == name; });
}

// These also say only how often and where, but mean something only with the harness AQAvit.
inline bool is_aqavit_scheduling_parameter(std::string_view name) {
  return name == "TKG_ITERATIONS" || name == "ACTIVE_NODE_TIMEOUT" || name == "DOCKER_REQUIRED";
}

}  // namespace grinder
