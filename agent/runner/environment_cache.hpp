#pragma once

#include <map>
#include <string>

#include "agent/link/backlog.hpp"
#include "agent/process/supervisor.hpp"

namespace grinder {

// Most runs of a variant in one slot have the same environment, but for GRINDER_RUN and GRINDER_SEED. Building it
// anew would be a large part of what a quick run costs, so the slot keeps those of its latest grind.
class EnvironmentCache {
 public:
  struct Entry {
    std::string directory;
    Environment variables;  // Without those two.
    std::string packed;
  };

  // Null if the task's environment has to be built. It holds until the next call of `offer`.
  const Entry* find(const Task& task, const std::string& directory) const;
  // Keeps the environment that was built for the task, if later ones can use it.
  void offer(const Task& task, const std::string& directory, const Environment& environment);

 private:
  GrindKey grind_ = 0;
  std::map<int, Entry> by_variant_;
};

}  // namespace grinder
