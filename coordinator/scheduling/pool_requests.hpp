#pragma once

#include <map>

#include "coordinator/scheduling/agent_health.hpp"
#include "coordinator/scheduling/ledger.hpp"

namespace grinder {

// What a grind asks of the pools that could start agents for it.
class PoolRequests {
 public:
  PoolRequests(const Journal& journal, const Ledger& ledger, const AgentHealth& health)
      : journal_(journal), ledger_(ledger), health_(health) {}

  // The pool must outlive this.
  void offer(const std::string& name, const PoolOffer& pool);
  // A pool's real agents may turn out unlike its labels, and asking it for more would then never end.
  // `seat` is the agent's, if it has one.
  void drop_pool_unless_suited(const Agent& agent, const Seat* seat);

  bool awaits_pool() const;
  // How many more of the pool's agents the grind could keep busy.
  int64_t agents_wanted(const std::string& pool) const;
  std::string why_waiting() const;

 private:
  const Journal& journal_;
  const Spec& spec_ = journal_.spec();
  const Ledger& ledger_;
  const AgentHealth& health_;
  std::map<std::string, const PoolOffer*> pools_;
};

}  // namespace grinder
