#pragma once

#include "coordinator/api/api.hpp"
#include "coordinator/pools/pool_host.hpp"

namespace grinder {

// The pools' way to the scheduler and the tokens.
class PoolBridge final : public PoolHost {
 public:
  explicit PoolBridge(Api& api) : api_(api) {}

  PoolDemand demand(const std::string& pool) override;
  void report(const std::string& pool, const PoolReport& report) override;
  std::string issue_token(const std::string& pool, const std::string& instance, Seconds lifetime) override;
  void renew_token(const std::string& pool, const std::string& instance, Seconds lifetime) override;
  void drop_token(const std::string& pool, const std::string& instance) override;
  std::map<std::string, Seconds> tokens(const std::string& pool) override;

 private:
  Api& api_;
};

}  // namespace grinder
