#pragma once

#include "coordinator/scheduling/records.hpp"

namespace grinder {

struct EarlierSubmission {
  GrindId id = 0;
  std::string request_hash;
};

// An agent asks whether to upload the files of a run that failed, or that has a profile.
struct FileOffer {
  GrindKey grind = 0;
  RunNumber run = 0;
  std::string signature;  // If it failed.
  int64_t bytes = 0;
  int variant = 0;
  std::optional<int64_t> count;  // Of its profile's first event.
};

// Where the scheduler's state lasts. One thread uses it. Failures throw, and leave it as it was.
class Storage {
 public:
  virtual ~Storage() = default;

  virtual SavedState load() = 0;
  // All or nothing, and synced to disk before it returns.
  virtual void commit(const Changes& changes) = 0;
  virtual std::optional<EarlierSubmission> find_submission(const std::string& idempotency_key) = 0;
  // True if the files are wanted, in which case they now count against the caps.
  virtual bool reserve_files(const FileOffer& offer) = 0;
};

}  // namespace grinder
