#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "schema/base/field.hpp"

namespace grinder {

constexpr size_t max_profile_events = 32;
constexpr size_t max_profile_functions = 20'000;
constexpr size_t max_event_name_bytes = 32;
constexpr size_t max_function_name_bytes = 400;
// Every JSON reader holds this exactly.
constexpr int64_t max_event_count = int64_t{1} << 53;

struct FunctionCost {
  std::string name;  // Unique within a profile.
  bool in_loader = false;
  std::vector<int64_t> self;       // By event.
  std::vector<int64_t> inclusive;  // By event; empty for Cachegrind.

  bool operator==(const FunctionCost&) const = default;
};

// What Cachegrind or Callgrind counted in all the processes of one run.
struct Profile {
  Strings events;
  std::vector<int64_t> totals;
  std::vector<FunctionCost> functions;
  std::string valgrind_version_or_empty;
  Strings raw_files;  // Paths on the agent; not sent.
};

// Puts the costliest functions first, and sums those beyond the limit as "(others)".
void rank_functions(Profile& profile);

Json to_json(const Profile& profile);
Profile parse_profile(const Field& field);

}  // namespace grinder
