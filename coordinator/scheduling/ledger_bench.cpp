// Which agents are at fault, rather than the test, and when they get another chance.

#include <algorithm>

#include "coordinator/scheduling/ledger.hpp"

namespace grinder {

// Only errors count. One machine on which the test fails is the very thing that users look for.
bool Ledger::is_faulty(const Seat& seat) const {
  for (int variant = 0; variant < variants(); ++variant) {
    const auto runs_it = [variant](const auto& other) {
      return other.second.shares[variant].counted > 0 && other.second.shares[variant].unusable_streak == 0;
    };
    if (is_barred(seat.shares[variant]) && std::any_of(seats_.begin(), seats_.end(), runs_it)) return true;
  }
  return false;
}

std::vector<const Seat*> Ledger::faulty_seats() const {
  std::vector<const Seat*> faulty;
  for (const AgentId& id : barred_) {
    const Seat& seat = seats_.at(id);
    if (!seat.error.empty() && is_faulty(seat)) faulty.push_back(&seat);
  }
  return faulty;
}

// A pinned share has been closed by the time that it is barred, so there is nothing to come back to.
void Ledger::reinstate(const Agent& agent) {
  if (spec_.each || barred_.erase(agent.id) == 0) return;
  Seat& seat = seat_of(agent);
  for (int variant = 0; variant < variants(); ++variant) {
    if (!is_barred(seat.shares[variant])) continue;
    set_share(seat, variant, with_one_more_chance(seat.shares[variant]));
    seat.on_trial = true;
  }
}

void Ledger::probe_benched(Seconds lease, Now now) {
  for (const AgentId& id : std::set(barred_)) {
    Seat& seat = seats_.at(id);
    // A probe that gave `empty` would be one more run without a result. After a restart the kind is not known.
    const bool gave_empty = seat.error.empty() && tally_[Outcome::empty] > 0;
    if (gave_empty || !seat.agent->online || !seat.held.empty()) continue;
    if (!seat.probe) seat.probe.emplace().put_off(lease, now.steady);
    if (now.steady < seat.probe->due || !is_faulty(seat)) continue;
    seat.probe->put_off(lease, now.steady);
    reinstate(*seat.agent);
  }
}

}  // namespace grinder
