#pragma once

#include <map>
#include <mutex>

#include "coordinator/store/reader.hpp"

namespace grinder {

// Finds the lines that a group's runs print and passing runs do not. That means reading whole logs, and a page asks
// every second, so answers are remembered by the runs that they came from. Threads may share it.
class GroupLines {
 public:
  void add_to(GrindFacts& grind, Reader& reader);

 private:
  Strings lines_of(GrindId grind, const FailureGroup& group, Reader& reader);

  std::mutex mutex_;
  std::map<std::vector<int64_t>, Strings> known_;
};

}  // namespace grinder
