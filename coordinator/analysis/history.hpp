#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "coordinator/analysis/grind_facts.hpp"

// One test over all its grinds. Days count from 1970, in UTC.
namespace grinder {

struct GroupHistory {
  std::string signature;
  std::string title;
  int64_t runs = 0;
  int64_t first_day = 0;
  int64_t last_day = 0;
  std::set<std::string> signatures;  // All that its runs have.
};

// One signature with one title.
struct FormHistory {
  GroupHistory seen;
  GrindId last_grind = 0;
  std::set<int64_t> builds;
};

// Follows each failure across the builds, and gives the commonest. A group goes by its latest signature and title.
std::vector<GroupHistory> groups_over_builds(const std::vector<FormHistory>& forms);

struct GrindHistory {
  GrindId id = 0;
  Seconds started_at = 0;
  std::vector<Cell<Tally>> cells;

  int64_t day() const { return day_of(started_at); }
};

struct History {
  std::map<int64_t, std::vector<Cell<Tally>>> cells;  // By day, and within a day in the order of their grinds.
  std::map<MachineId, Machine> machines;
  std::vector<GroupHistory> groups;
  std::vector<GrindHistory> grinds;  // The same runs by grind, in the order in which those started.
  int64_t other_grinds = 0;          // They have its name, but do not count.
};

// By day: "ub18-390-1: kernel 4.15.0-20 -> 4.15.0-99", where an agent's facts differ from when it last ran the test.
std::map<int64_t, Strings> fact_changes(const History& history);

}  // namespace grinder
