#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <string>

#include "agent/process/supervisor.hpp"
#include "agent/verdict/output_scanner.hpp"
#include "agent/workspace/workspaces.hpp"
#include "schema/model/messages.hpp"

namespace grinder {

// What all of an agent's slots share.
struct Site {
  Machine machine;
  Environment inherited;
  std::string work_directory;
  int slots = 1;
  const CoordinatorClient& coordinator;
  BlobCache& cache;
};

// Slots that crash at the same moment in one directory write to the same core file, and only one core survives.
// The others then take the group of the crashes that looked the same and did leave a backtrace, if there is just one.
class CrashMemory {
 public:
  void remember(const std::string& signature_without_backtrace, const Judgement& with_backtrace);
  // Waits a little for the slot that has the core. False if there is no single answer.
  bool regroup(Judgement& without_backtrace);

 private:
  std::mutex mutex_;
  std::condition_variable learnt_;
  std::map<std::string, std::map<std::string, std::string>> titles_;
  bool waited_in_vain_ = false;
};

// The groups whose files the coordinator no longer wants, so that it is not asked again at every failure.
class FileRefusals {
 public:
  void remember(const std::string& signature, RunNumber run);
  bool covers(const std::string& signature, RunNumber run);

 private:
  std::mutex mutex_;
  std::map<std::string, RunNumber> refused_from_;
};

// What all slots share for one grind. The spec must outlive it.
struct GrindSite {
  GrindSite(const Site& site, GrindKey key, const Spec& spec);

  OutputPatterns patterns;
  Workspaces workspaces;
  CrashMemory crashes;
  FileRefusals refusals;
};

}  // namespace grinder
