#pragma once

#include <map>

#include "coordinator/analysis/grind_facts.hpp"
#include "coordinator/store/sqlite.hpp"

// What conclusions need to know of the order of a grind's runs. The grind's cells and machines must have been read.
namespace grinder {

// Fills in `unfinished` and `ahead`.
void read_runs_ahead(Database& database, GrindFacts& grind);

// Fills in `sequences`. The runs before the first open one never change, so each of them is read only once.
class SequenceCache {
 public:
  void read(Database& database, GrindFacts& grind);

 private:
  struct Known {
    RunNumber through = 0;
    Sequences sequences;
  };

  std::map<GrindId, Known> known_;
};

}  // namespace grinder
