#pragma once

#include "coordinator/builds/build_facts.hpp"
#include "coordinator/builds/origin.hpp"
#include "coordinator/builds/results.hpp"

namespace grinder {

// A case that failed in a part, or that the part's list has wrong.
struct CaseDifference {
  std::string name;
  int64_t key = 0;
  int64_t ran = 0;
  int64_t skipped = 0;
  int64_t failed = 0;
  int64_t retried = 0;
  FailureText failure;
  bool turns_build_red = false;  // No other shard or attempt has failed by it.
};

// A part, worked out so far that the state thread has only to write it.
struct NewBuildPart {
  BuildOrigin origin;  // It has an attempt.
  int64_t family = 0;
  std::string recorded_by;
  Seconds at = 0;
  std::string digests;
  CaseCounts counts;
  Strings problems;
  PackedText list;  // Without bytes if it is stored already.
  std::optional<PackedText> order;
  std::vector<CaseDifference> differences;
};

struct StoredPart {
  BuildId build = 0;
  PartId part = 0;
};

inline int64_t key_of_case(const std::string& project, const std::string& name) {
  return key_of_texts({project, name});
}

}  // namespace grinder
