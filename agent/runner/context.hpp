#pragma once

#include <map>
#include <mutex>
#include <string>

#include "agent/chaos/run_chaos.hpp"
#include "agent/link/backlog.hpp"
#include "agent/process/supervisor.hpp"
#include "agent/runner/case_knowledge.hpp"
#include "agent/runner/coverage_counters.hpp"
#include "agent/runner/globs.hpp"
#include "agent/verdict/output_scanner.hpp"
#include "agent/workspace/workspaces.hpp"
#include "schema/model/messages.hpp"

namespace grinder {

// What all of an agent's slots share.
struct AgentContext {
  Machine machine;
  Environment inherited;
  std::string work_directory;
  int slots = 1;
  const CoordinatorClient& coordinator;
  BlobCache& cache;
  KeptSetups& setups;
  std::string secrets_directory;
  bool has_callers_environment = false;  // A local grind or a replay, whose secrets may come from there.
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

// How long each variant's runs take on this agent.
class RunTimes {
 public:
  void add(int variant, Seconds duration);
  std::optional<Seconds> mean(int variant);

 private:
  std::mutex mutex_;
  std::map<int, std::pair<Seconds, int64_t>> sums_;
};

// What all slots share for one grind. The grind must outlive it.
struct GrindContext {
  GrindContext(const AgentContext& agent, const GrindInfo& grind, Workspaces::AwaitRemovals await_removals);

  int64_t began_at = file_clock_now();
  OutputPatterns patterns;
  Workspaces workspaces;
  FileRefusals refusals;
  RunTimes run_times;
  CoverageCounters counters;
  CaseKnowledge cases;
  ChaosMemory chaos;
};

}  // namespace grinder
