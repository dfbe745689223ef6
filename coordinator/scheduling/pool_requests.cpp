#include "coordinator/scheduling/pool_requests.hpp"

#include <algorithm>

namespace grinder {

void PoolRequests::offer(const std::string& name, const PoolOffer& pool) {
  if (journal_.record().owner.empty() && spec_.may_run_on(pool.machine)) pools_[name] = &pool;
}

void PoolRequests::drop_pool_unless_suited(const Agent& agent, const Seat* seat) {
  const auto finds_tool = [&](const Variant& variant) { return variant.finds_its_tool_on(agent.machine); };
  const bool is_suited =
      seat != nullptr && seat->matches && std::all_of(spec_.variants.begin(), spec_.variants.end(), finds_tool);
  if (agent.online && !is_suited) pools_.erase(agent.credential.pool);
}

// If nobody has been able to run the test, more agents of the same kind will not be either.
bool PoolRequests::awaits_pool() const {
  return !pools_.empty() && (!health_.any_benched() || ledger_.tally().runs() > 0) &&
         (!spec_.each || !journal_.record().shares_dealt);
}

int64_t PoolRequests::agents_wanted(const std::string& pool) const {
  if (!awaits_pool() || !pools_.contains(pool)) return 0;
  // Its runs go to the agents that are there at the start, and that is when the first has come.
  if (spec_.each) return 1;
  // Each run of a search informs the next, so few are worth running at once.
  constexpr int64_t widest_search = 8;
  const int64_t most_at_once =
      std::min(spec_.max_parallel.value_or(INT64_MAX), spec_.search.chooses_runs() ? widest_search : INT64_MAX);
  const int variants = journal_.variants();
  const int64_t rounds =
      std::clamp<int64_t>(most_at_once - ledger_.held_rounds(), 0, (ledger_.runs_waiting() + variants - 1) / variants);
  const int width = std::min(pools_.at(pool)->slots, spec_.variants[0].parallel.value_or(max_slots));
  return (rounds + width - 1) / width;
}

std::string PoolRequests::why_waiting() const {
  Strings reasons;
  for (const auto& [name, pool] : pools_)
    reasons.push_back("pool " + name + (pool->problem.empty() ? " is starting agents" : ": " + pool->problem));
  return join(reasons, "; ");
}

}  // namespace grinder
