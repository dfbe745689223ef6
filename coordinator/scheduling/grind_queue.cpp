#include "coordinator/scheduling/grind_queue.hpp"

#include <algorithm>
#include <limits>

#include "coordinator/scheduling/active_grind.hpp"

namespace grinder {

GrindQueue::Rank GrindQueue::Entry::rank() const {
  return {-active->spec().priority, seat->queued_claim, active->record().id};
}

// A newcomer starts level with its equals. Otherwise it would have the agent to itself until it caught up.
void GrindQueue::join(ActiveGrind& active, Seat& seat, Seconds now) {
  const int64_t negated_priority = -active.spec().priority;
  std::optional<Seconds> least;
  const auto end_turn_of = [&](const Entry& rival) {
    if (rival.rank().negated_priority != negated_priority) return;
    move(rival, rival.seat->claim());
    least = std::min(rival.seat->used, least.value_or(rival.seat->used));
  };
  refresh(now);
  for (const auto& [grind, entry] : holding_) end_turn_of(entry);
  if (const auto first = next(Rank{negated_priority, std::numeric_limits<Seconds>::lowest()})) end_turn_of(*first);
  seat.used = least.value_or(0);
  seat.queued_claim = seat.claim();

  const Entry entry{&active, &seat};
  order_[entry.rank()] = entry;
  if (!seat.runs->held.empty()) note_holding(entry);
}

void GrindQueue::leave(const Entry& entry) {
  order_.erase(entry.rank());
  holding_.erase(entry.rank().grind);
}

std::optional<GrindQueue::Entry> GrindQueue::next(const std::optional<Rank>& after) const {
  const auto found = after ? order_.upper_bound(*after) : order_.begin();
  return found == order_.end() ? std::nullopt : std::optional(found->second);
}

void GrindQueue::note_holding(const Entry& entry) {
  holding_[entry.rank().grind] = entry;
}

void GrindQueue::move(const Entry& entry, Seconds claim) {
  order_.erase(entry.rank());
  entry.seat->queued_claim = claim;
  order_[entry.rank()] = entry;
}

void GrindQueue::update(const Entry& entry) {
  const Seconds claim = entry.seat->claim();
  if (claim < entry.seat->queued_claim || claim >= entry.seat->queued_claim + turn) move(entry, claim);
}

GrindQueue::Held GrindQueue::refresh(Seconds now) {
  Held all;
  std::erase_if(holding_, [&](const auto& held) {
    const Entry& entry = held.second;
    entry.seat->charge_until(now);
    update(entry);
    entry.seat->shrink_if_idle();
    if (entry.seat->runs->held.empty()) return true;
    all.runs += std::ssize(entry.seat->runs->held);
    // A block has the agent to itself.
    all.load += entry.active->spec().runs_in_blocks() ? entry.seat->agent->slots * whole_slot : entry.seat->runs->load;
    return false;
  });
  return all;
}

}  // namespace grinder
