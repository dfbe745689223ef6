#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace grinder {

struct Trials {
  int64_t failures = 0;
  int64_t runs = 0;

  Trials& operator+=(const Trials& other) {
    failures += other.failures;
    runs += other.runs;
    return *this;
  }
};

inline double rate_of(const Trials& trials) {
  return static_cast<double>(trials.failures) / static_cast<double>(trials.runs);
}

using TrialsByAgent = std::map<std::string, Trials>;

inline std::vector<std::string> names_in(const TrialsByAgent& agents) {
  std::vector<std::string> names;
  names.reserve(agents.size());
  for (const auto& [agent, trials] : agents) names.push_back(agent);
  return names;
}

inline Trials sum_of(const TrialsByAgent& agents) {
  Trials sum;
  for (const auto& [agent, trials] : agents) sum += trials;
  return sum;
}

}  // namespace grinder
