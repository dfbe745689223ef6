#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "agent/workspace/tree_snapshot.hpp"

// Workspaces as their set-up left them, kept for later grinds whose set-up has the same inputs.
//
// Builds write their own path into what they make, so a workspace is never moved or copied elsewhere. It serves one
// grind at a time, and is then put back from a snapshot. The agents of local commands share a directory, so a lock on a
// file says that a workspace is in use.
namespace grinder {

class KeptSetups;

// The sole use of one such directory. When it ends, the directory is put back or, if it was not kept, removed.
class SetupLease {
 public:
  SetupLease(KeptSetups& home, std::string directory, std::string key, Fd lock);
  SetupLease(const SetupLease&) = delete;
  SetupLease& operator=(const SetupLease&) = delete;
  ~SetupLease();

  const std::string& directory() const { return directory_; }

  // The log of the set-up, with the directory as that left it. Nothing, and no directory, if none has been kept.
  std::optional<std::string> reuse();
  // Throws std::runtime_error with the reason if it cannot be kept.
  void keep(const std::string& log, const Interrupt& interrupt);

 private:
  void store(const TreeSnapshot& snapshot, const std::string& log) const;

  KeptSetups& home_;
  std::string directory_;
  std::string key_;
  Fd lock_;
};

// Threads may share it.
class KeptSetups {
 public:
  KeptSetups(std::string directory, int64_t max_bytes) : directory_(std::move(directory)), max_bytes_(max_bytes) {}

  int64_t max_bytes() const { return max_bytes_; }

  // `await_releases` returns once the grinds that have ended have let go of theirs.
  std::shared_ptr<SetupLease> lease(std::string_view inputs, const std::function<void()>& await_releases);
  // Removes those not in use, longest unused first, and any that are stale. False if more than `bytes` is left.
  bool trim_to(int64_t bytes);

 private:
  std::string directory_;
  int64_t max_bytes_;
};

}  // namespace grinder
