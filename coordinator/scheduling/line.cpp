#include "coordinator/scheduling/line.hpp"

#include <algorithm>
#include <limits>

#include "coordinator/scheduling/ledger.hpp"

namespace grinder {

// A newcomer starts level with its equals. Otherwise it would have the agent to itself until it caught up.
void Line::join(Ledger& ledger, Seat& seat, Seconds now) {
  const int64_t lowness = -ledger.spec().priority;
  std::optional<Seconds> least;
  const auto end_turn_of = [&](Place& rival) {
    if (rival.rank.lowness != lowness) return;
    move(rival, rival.seat->claim());
    least = std::min(rival.seat->used, least.value_or(rival.seat->used));
  };
  refresh(now);
  for (const auto& [grind, place] : holding_) end_turn_of(*place);
  if (Place* first = next(Rank{lowness, std::numeric_limits<Seconds>::lowest()})) end_turn_of(*first);
  seat.used = least.value_or(0);

  Place& place = places_[ledger.record().id] = {&ledger, &seat, {lowness, seat.claim(), ledger.record().id}};
  order_[place.rank] = &place;
  if (!seat.held.empty()) note_holding(place.rank.grind);
}

void Line::leave(GrindId grind) {
  if (const auto place = places_.extract(grind)) order_.erase(place.mapped().rank);
  holding_.erase(grind);
}

Line::Place* Line::next(const std::optional<Rank>& after) {
  const auto found = after ? order_.upper_bound(*after) : order_.begin();
  return found == order_.end() ? nullptr : found->second;
}

void Line::note_holding(GrindId grind) {
  holding_[grind] = &places_.at(grind);
}

void Line::move(Place& place, Seconds claim) {
  order_.erase(place.rank);
  place.rank.claim = claim;
  order_[place.rank] = &place;
}

void Line::update(Place& place) {
  const Seconds claim = place.seat->claim();
  if (claim < place.rank.claim || claim >= place.rank.claim + turn) move(place, claim);
}

int64_t Line::refresh(Seconds now) {
  int64_t load = 0;
  std::erase_if(holding_, [&](const auto& entry) {
    Place& place = *entry.second;
    place.seat->charge_until(now);
    update(place);
    if (place.seat->held.empty()) return true;
    // A block has the agent to itself.
    load += place.ledger->spec().runs_in_blocks() ? place.seat->agent->slots * whole_slot : place.seat->load;
    return false;
  });
  return load;
}

}  // namespace grinder
