#pragma once

#include <map>
#include <mutex>
#include <string>

#include "coordinator/store/blob_store.hpp"
#include "schema/base/clock.hpp"

namespace grinder {

// The blobs that an agent's token may read beyond those of the runs that it holds: for a while, those of a spec that it
// was given for a replay or for a bisection's candidate. Threads may share it.
class BlobGrants {
 public:
  void grant(const std::string& token, const Json& spec, Seconds now) {
    const std::lock_guard lock(mutex_);
    std::erase_if(until_, [now](const auto& entry) { return entry.second < now; });
    for (const std::string& hash : blobs_named_in(spec)) until_[{token, hash}] = now + lifetime;
  }

  // For replaying a run of a bisection, which has to ask for its candidate.
  void grant_grind(const std::string& token, int64_t grind, Seconds now) {
    const std::lock_guard lock(mutex_);
    until_[{token, std::to_string(grind)}] = now + lifetime;
  }

  bool allows_grind(const std::string& token, int64_t grind, Seconds now) {
    return allows(token, std::to_string(grind), now);
  }

  bool allows(const std::string& token, const std::string& hash, Seconds now) {
    const std::lock_guard lock(mutex_);
    const auto found = until_.find({token, hash});
    return found != until_.end() && now <= found->second;
  }

 private:
  static constexpr Seconds lifetime = 6 * 3600;

  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, Seconds> until_;
};

}  // namespace grinder
