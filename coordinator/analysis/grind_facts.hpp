#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/scheduling/records.hpp"

// All that is stored about a grind in summed form. Its size does not depend on the number of runs.
namespace grinder {

// Something counted for one variant on one machine.
template <class Counts>
struct Cell {
  int variant = 0;
  MachineId machine = 0;
  Counts counts{};
};

struct FailureGroup {
  std::string signature;
  std::string title;
  int64_t runs = 0;
  RunNumber example = 0;
  std::vector<Cell<int64_t>> cells;
  Strings lines;  // That its runs print and passing runs do not.
};

struct TroubledCase {
  std::string name;
  int variant = 0;
  std::vector<Cell<CaseCounts>> cells;
};

struct GrindFacts {
  GrindRecord record;
  Spec spec;
  Seconds created_at = 0;
  std::optional<GrindId> rerun_of;
  Json changes;
  int64_t lost_attempts = 0;
  int64_t error_attempts = 0;
  int64_t late_failures = 0;
  int64_t leaking_runs = 0;
  std::vector<Cell<Tally>> cells;
  std::map<MachineId, Machine> machines;
  std::string first_unusable_reason;

  // Not read for lists of grinds.
  Strings warnings;
  std::optional<RunNumber> first_failure;
  int64_t group_count = 0;
  std::vector<FailureGroup> groups;  // The largest.
  std::vector<TroubledCase> cases;   // The worst.

  Tally total() const;
  Tally total_of(int variant) const;
};

}  // namespace grinder
