#pragma once

#include <cstdint>
#include <map>
#include <string>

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

using TrialsByAgent = std::map<std::string, Trials>;

inline Trials sum_of(const TrialsByAgent& agents) {
  Trials sum;
  for (const auto& [agent, trials] : agents) sum += trials;
  return sum;
}

}  // namespace grinder
