#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "coordinator/store/reader.hpp"

namespace grinder {

// Finds the lines that a group's runs print and passing runs do not. That means reading whole logs, and a page asks
// every second, so answers are remembered by the runs that they came from. Threads may share it. Those that ask about
// one grind take turns, so that the work is done once, and nobody else waits for it.
class GroupLines {
 public:
  void add_to(GrindFacts& grind, Reader& reader);

 private:
  struct OfGrind {
    std::mutex mutex;
    std::map<std::vector<RunNumber>, Strings> by_runs;
    int64_t last_use = 0;
  };

  std::shared_ptr<OfGrind> known_of(GrindId grind);

  std::mutex mutex_;
  std::map<GrindId, std::shared_ptr<OfGrind>> grinds_;
  int64_t uses_ = 0;
};

}  // namespace grinder
