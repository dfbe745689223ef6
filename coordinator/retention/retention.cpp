#include "coordinator/retention/retention.hpp"

#include <algorithm>

namespace grinder {

Removals plan_removals(const Holdings& holdings, const RetentionRule& rule, Seconds now) {
  std::map<std::string, int64_t> users;
  std::set<GrindId> unexpired;
  GrindId ended_last = 0;
  // A blob that no grind names may be an upload for one to come, or a candidate that an earlier release fetched.
  Seconds strays_before = now - 86400;
  for (const std::string& hash : holdings.blobs_of_targets) ++users[hash];
  for (const UnexpiredGrind& grind : holdings.grinds) {
    unexpired.insert(grind.id);
    for (const std::string& hash : grind.blobs) ++users[hash];
    if (grind.ended_at) ended_last = grind.id;
    if (!grind.ended_at) strays_before = std::min(strays_before, grind.created_at);
  }

  Removals removals;
  int64_t bytes = 0;
  for (const auto& [id, pack] : holdings.packs) {
    if (!unexpired.contains(id)) removals.packs.push_back(id);
    if (unexpired.contains(id)) bytes += pack.bytes;
  }
  for (const auto& [hash, blob] : holdings.blobs) {
    const bool is_stray = !users.contains(hash) && blob.used_at < strays_before;
    if (is_stray) removals.blobs.push_back(hash);
    if (!is_stray) bytes += blob.bytes;
  }

  for (const UnexpiredGrind& grind : holdings.grinds) {
    if (!grind.ended_at) continue;
    const bool is_old = rule.keep_for > 0 && *grind.ended_at < now - rule.keep_for;
    if (!is_old && (rule.keep_size == 0 || bytes <= rule.keep_size || grind.id == ended_last)) break;
    removals.grinds.push_back(grind.id);
    if (const auto pack = holdings.packs.find(grind.id); pack != holdings.packs.end()) {
      removals.packs.push_back(grind.id);
      bytes -= pack->second.bytes;
    }
    for (const std::string& hash : grind.blobs) {
      const auto blob = holdings.blobs.find(hash);
      // One that was asked for after the grind's end is on its way into another.
      if (--users.at(hash) > 0 || blob == holdings.blobs.end() || blob->second.used_at > *grind.ended_at) continue;
      removals.blobs.push_back(hash);
      bytes -= blob->second.bytes;
    }
  }
  return removals;
}

}  // namespace grinder
