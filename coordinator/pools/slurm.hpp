#pragma once

#include <stop_token>

#include "coordinator/pools/engine.hpp"

namespace grinder {

class SlurmEngine final : public Engine {
 public:
  SlurmEngine(PoolConfig pool, std::string coordinator_id, std::stop_token stop);

  std::vector<EngineJob> list() override;
  void submit(const std::string& instance, const std::string& token) override;
  void remove(const EngineJob& job) override;

 private:
  PoolConfig pool_;
  std::string coordinator_id_;
  std::stop_token stop_;
};

Strings sbatch_command(const PoolConfig& pool, const std::string& instance);

// This pool's jobs, from lines of "ID|STATE|NODE|NAME|REASON|COMMENT".
std::vector<EngineJob> parse_squeue(std::string_view output, const std::string& coordinator_id,
                                    const std::string& pool);

}  // namespace grinder
