// What a grind asks of the pools that could start agents for it.

#include <algorithm>

#include "coordinator/scheduling/ledger.hpp"

namespace grinder {

void Ledger::offer(const std::string& name, const PoolOffer& pool) {
  if (record_.owner.empty() && spec_.may_run_on(pool.machine)) pools_[name] = &pool;
}

// If nobody has been able to run the test, more agents of the same kind will not be either.
bool Ledger::awaits_pool() const {
  return !pools_.empty() && (barred_.empty() || tally_.runs() > 0) && (!spec_.each || !record_.shares_dealt);
}

int64_t Ledger::demand_for(const std::string& pool) const {
  if (!awaits_pool() || !pools_.contains(pool)) return 0;
  // Its runs go to the agents that are there at the start, and that is when the first has come.
  if (spec_.each) return 1;
  // Each run of a search informs the next, so few are worth running at once.
  constexpr int64_t widest_search = 8;
  const int64_t most_at_once =
      std::min(spec_.max_parallel.value_or(INT64_MAX), is_search() ? widest_search : INT64_MAX);
  const int64_t rounds =
      std::clamp<int64_t>(most_at_once - held_rounds_, 0, (runs_waiting() + variants() - 1) / variants());
  const int width = std::min(pools_.at(pool)->slots, spec_.variants[0].parallel.value_or(max_slots));
  return (rounds + width - 1) / width;
}

std::string Ledger::why_waiting_for_pool() const {
  Strings reasons;
  for (const auto& [name, pool] : pools_)
    reasons.push_back("pool " + name + (pool->problem.empty() ? " is starting agents" : ": " + pool->problem));
  return join(reasons, "; ");
}

}  // namespace grinder
