#include "coordinator/pools/pool_manager.hpp"

#include <fmt/core.h>

#include <memory>

#include "coordinator/io/pause.hpp"
#include "coordinator/pools/kubernetes.hpp"
#include "coordinator/pools/pool.hpp"
#include "coordinator/pools/slurm.hpp"
#include "schema/base/log.hpp"

namespace grinder {
namespace {

std::unique_ptr<Engine> engine_for(const PoolConfig& config, const std::string& coordinator_id,
                                   const std::stop_token& stop) {
  if (config.engine == "slurm") return std::make_unique<SlurmEngine>(config, coordinator_id, stop);
  return std::make_unique<KubernetesEngine>(config, coordinator_id, stop);
}

void run_pool(const PoolConfig& config, const std::string& coordinator_id, PoolHost& host,
              const std::stop_token& stop) {
  const std::unique_ptr<Engine> engine = engine_for(config, coordinator_id, stop);
  const SystemClock clock;
  Pool pool(config, coordinator_id, host, *engine, clock);
  while (!stop.stop_requested()) {
    try {
      pool.step();
      // A command that the stop cut short is no problem of the engine's.
      if (!stop.stop_requested()) pool.report();
      pause_for(0.5, stop);
    } catch (const std::runtime_error& error) {
      log::error(fmt::format("pool {}: {}", config.name, error.what()));
      pause_for(5, stop);
    }
  }
}

}  // namespace

PoolManager::PoolManager(std::vector<PoolConfig> pools, PoolHost& host, const std::string& coordinator_url,
                         const std::string& coordinator_id) {
  for (PoolConfig& config : pools) {
    if (config.server.empty()) config.server = coordinator_url;
    threads_.emplace_back(
        [config, coordinator_id, &host](const std::stop_token& stop) { run_pool(config, coordinator_id, host, stop); });
  }
}

PoolManager::~PoolManager() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

}  // namespace grinder
