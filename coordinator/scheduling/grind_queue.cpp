#include "coordinator/scheduling/grind_queue.hpp"

#include <algorithm>
#include <limits>

#include "coordinator/scheduling/active_grind.hpp"

namespace grinder {

// A newcomer starts level with its equals. Otherwise it would have the agent to itself until it caught up.
void GrindQueue::join(ActiveGrind& active, Seat& seat, Seconds now) {
  const int64_t negated_priority = -active.spec().priority;
  std::optional<Seconds> least;
  const auto end_turn_of = [&](Entry& rival) {
    if (rival.rank.negated_priority != negated_priority) return;
    move(rival, rival.seat->claim());
    least = std::min(rival.seat->used, least.value_or(rival.seat->used));
  };
  refresh(now);
  for (const auto& [grind, entry] : holding_) end_turn_of(*entry);
  if (Entry* first = next(Rank{negated_priority, std::numeric_limits<Seconds>::lowest()})) end_turn_of(*first);
  seat.used = least.value_or(0);

  Entry& entry = entries_[active.record().id] = {&active, &seat, {negated_priority, seat.claim(), active.record().id}};
  order_[entry.rank] = &entry;
  if (!seat.held.empty()) note_holding(entry.rank.grind);
}

void GrindQueue::leave(GrindId grind) {
  if (const auto entry = entries_.extract(grind)) order_.erase(entry.mapped().rank);
  holding_.erase(grind);
}

GrindQueue::Entry* GrindQueue::next(const std::optional<Rank>& after) {
  const auto found = after ? order_.upper_bound(*after) : order_.begin();
  return found == order_.end() ? nullptr : found->second;
}

void GrindQueue::note_holding(GrindId grind) {
  holding_[grind] = &entries_.at(grind);
}

void GrindQueue::move(Entry& entry, Seconds claim) {
  order_.erase(entry.rank);
  entry.rank.claim = claim;
  order_[entry.rank] = &entry;
}

void GrindQueue::update(Entry& entry) {
  const Seconds claim = entry.seat->claim();
  if (claim < entry.rank.claim || claim >= entry.rank.claim + turn) move(entry, claim);
}

int64_t GrindQueue::refresh(Seconds now) {
  int64_t load = 0;
  std::erase_if(holding_, [&](const auto& held) {
    Entry& entry = *held.second;
    entry.seat->charge_until(now);
    update(entry);
    if (entry.seat->held.empty()) return true;
    // A block has the agent to itself.
    load += entry.active->spec().runs_in_blocks() ? entry.seat->agent->slots * whole_slot : entry.seat->load;
    return false;
  });
  return load;
}

}  // namespace grinder
