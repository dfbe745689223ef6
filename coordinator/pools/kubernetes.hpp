#pragma once

#include <stop_token>

#include "coordinator/pools/engine.hpp"

namespace grinder {

// An instance is a Job of one pod, and a Secret of the same name that holds its token.
class KubernetesEngine final : public Engine {
 public:
  KubernetesEngine(PoolConfig pool, std::string coordinator_id, std::stop_token stop);

  std::vector<EngineJob> list() override;
  void submit(const std::string& instance, const std::string& token) override;
  void remove(const EngineJob& job) override;

 private:
  std::string kubectl(const Strings& arguments, std::string_view input = "") const;
  void explain_missing_pods(std::vector<EngineJob>& jobs) const;

  PoolConfig pool_;
  std::string coordinator_id_;
  std::stop_token stop_;
};

Json job_manifest(const PoolConfig& pool, const std::string& coordinator_id, const std::string& instance);

// From the answer to `kubectl get jobs,pods`.
std::vector<EngineJob> parse_jobs_and_pods(const Json& list);

}  // namespace grinder
