#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "coordinator/scheduling/records.hpp"

// Which logs and files have been kept long enough. Results themselves are kept for ever.
namespace grinder {

struct RetentionRule {
  Seconds keep_for = 90 * 86400.0;  // From a grind's end. Zero is for ever.
  int64_t keep_size = 0;            // Zero is any.
};

struct StoredFile {
  int64_t bytes = 0;
  Seconds used_at = 0;
};

struct UnexpiredGrind {
  GrindId id = 0;
  Seconds created_at = 0;
  std::optional<Seconds> ended_at;
  Strings blobs;
};

struct Holdings {
  std::map<GrindId, StoredFile> packs;
  std::map<std::string, StoredFile> blobs;
  std::vector<UnexpiredGrind> grinds;  // Those that ended first come first.
  std::set<std::string> blobs_of_targets;
};

struct Removals {
  std::vector<GrindId> grinds;  // To mark as expired, before any file goes.
  std::vector<GrindId> packs;
  Strings blobs;
};

// Whole grinds expire, the oldest first. Size alone never takes the one that ended last.
Removals plan_removals(const Holdings& holdings, const RetentionRule& rule, Seconds now);

}  // namespace grinder
