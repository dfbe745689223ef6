#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "coordinator/serve/data_lock.hpp"

// Local mode: the same coordinator and agent as a fleet has, started on demand.
namespace grinder {

// The given directory, or the default.
std::string data_directory(const std::string& given);
std::string agent_program();

// While this exists, the data directory's temporary coordinator stays.
class LocalCoordinator {
 public:
  explicit LocalCoordinator(std::string data_directory);

  // Starts one if none is running.
  std::string url();
  const std::string& directory() const { return directory_; }
  void keep_across_exec() { lock_.keep_across_exec(); }
  // Whether it is a `grinder serve`, whose dashboard will still be there afterwards.
  bool is_lasting() const { return lock_.is_held_by_another(DataLock::Flag::served); }

 private:
  void launch();

  std::string directory_;
  DataLock lock_;
  pid_t launched_ = 0;
};

// An agent for this command's grind alone, with this command's environment. It stops when this object or process goes.
class PrivateAgent {
 public:
  PrivateAgent(LocalCoordinator& coordinator, int slots, bool quiet);
  PrivateAgent(const PrivateAgent&) = delete;
  PrivateAgent& operator=(const PrivateAgent&) = delete;
  ~PrivateAgent();

  const std::string& key() const { return key_; }

 private:
  std::string key_;
  Fd lifeline_;
  pid_t pid_ = 0;
};

int usable_cores();

}  // namespace grinder
