// Which runs of a grind an agent may have next.
#include <algorithm>

#include "coordinator/scheduling/ledger.hpp"
#include "schema/model/seeds.hpp"

namespace grinder {

std::vector<AssignedRun> Ledger::take(Seat& seat, Now now) {
  std::vector<AssignedRun> taken;
  if (!has_room(seat)) return taken;
  take_waiting(seat, taken, now);
  // While a slow run holds up a search, the runs after it all try the same candidate. A few of those are enough.
  const bool is_far_ahead = is_search() && record_.last_run - record_.observed >= 8 * online_slots_;
  if (taken.empty() && !stopping() && !is_far_ahead) take_fresh(seat, taken, now);
  if (!taken.empty() && !record_.started_at) {
    record_.state = GrindState::running;
    record_.started_at = now.wall;
    if (spec_.stop.seconds) deadline_ = now.steady + *spec_.stop.seconds;
    warn("waiting", "");
    save();
  }
  return taken;
}

// Quick runs with neighbouring numbers are stored far more cheaply, but not at the price of leaving an agent without.
int64_t Ledger::rounds_in_a_row(const Seat& seat) const {
  if (spec_.max_parallel || is_search()) return 1;
  const int64_t to_spare = remaining(0) / (4 * std::max<int64_t>(1, online_agents_));
  return std::clamp<int64_t>(std::min(to_spare, whole_slot / seat.paces[0].weight()), 1, 100);
}

int Ledger::width(const Seat& seat) const {
  int widest = 1;
  for (const Variant& variant : spec_.variants) widest = std::max(widest, variant.parallel.value_or(max_slots));
  return std::min(widest, seat.agent->slots);
}

bool Ledger::has_room(const Seat& seat) const {
  // Under max_parallel an agent runs a round's runs one after another, so each round counts as one.
  if (spec_.max_parallel && held_rounds_ >= *spec_.max_parallel) return false;
  if (spec_.runs_in_blocks() || seat.on_trial) return seat.held.empty();
  return seat.load < width(seat) * whole_slot;
}

bool Ledger::within_share(const Seat& seat, int variant) const {
  if (!usable(seat, variant) || remaining(variant) == 0) return false;
  return owed(seat.shares[variant]) > 0 || remaining(variant) > owed_[variant];
}

bool Ledger::has_untried_agent(const OpenRun& run) const {
  return !spec_.each && std::any_of(seats_.begin(), seats_.end(), [&](const auto& entry) {
    return entry.second.agent->is_available() && usable(entry.second, run.variant) &&
           std::find(run.erred_on.begin(), run.erred_on.end(), entry.first) == run.erred_on.end();
  });
}

// A run that has started before stands outside the shares, so that it can always go where it has the best chance.
bool Ledger::may_take(const Seat& seat, const OpenRun& run) const {
  if (run.attempts == 0) return within_share(seat, run.variant);
  if (!usable(seat, run.variant)) return false;
  // One of the runs that went down with an agent may have killed it. Kept apart, the others are not blamed again.
  if (run.losses > 0 && seat.held_after_loss > 0) return false;
  const bool erred_here = std::find(run.erred_on.begin(), run.erred_on.end(), seat.agent->id) != run.erred_on.end();
  return !erred_here || !has_untried_agent(run);
}

int64_t Ledger::weight_of(const Seat& seat, const OpenRun& run) const {
  if (run.losses > 0 || is_search()) return whole_slot;
  // In a large fleet batches are smaller, so that the runs in hand, which are all in memory, do not grow with it.
  constexpr int64_t most_in_hand = 50'000;
  const int64_t weight =
      std::min(whole_slot, std::max(seat.paces[run.variant].weight(), online_slots_ * whole_slot / most_in_hand));
  if (spec_.each || online_agents_ < 2) return weight;
  // Batches shrink towards the end, so that the agents finish together.
  const int64_t tail = 2 * online_slots_ * whole_slot / std::max<int64_t>(1, remaining(run.variant) * variants());
  // But not below the work that a round trip and a commit are worth.
  constexpr Seconds shortest_batch = 0.025;
  const auto heaviest = static_cast<int64_t>(std::min(1.0, seat.paces[run.variant].mean / shortest_batch) * whole_slot);
  return std::max(weight, std::min(tail, heaviest));
}

void Ledger::take_waiting(Seat& seat, std::vector<AssignedRun>& taken, Now now) {
  const std::set<RunNumber>& queue = spec_.each ? seat.waiting : waiting_;
  for (auto next = queue.begin(); next != queue.end();) {
    OpenRun& run = open_.at(*next++);
    const bool whole_block = spec_.runs_in_blocks() && !spec_.max_parallel;
    if (!taken.empty() && run.round != taken[0].round && !whole_block) return;
    if (!may_take(seat, run)) continue;
    dequeue(run);
    taken.push_back(hand_out(run, seat, now));
  }
}

// A round is one run of each variant, with one seed. A block is several rounds, sorted by variant, and enough of them
// to keep the widest variant at full width for most of its turn.
void Ledger::take_fresh(Seat& seat, std::vector<AssignedRun>& taken, Now now) {
  int64_t rounds = 1;
  if (spec_.runs_in_blocks()) {
    rounds = width(seat) * std::clamp<int64_t>(whole_slot / seat.paces[0].weight(), 1, 8);
    if (spec_.max_parallel) rounds = std::min(rounds, *spec_.max_parallel - held_rounds_);
  }
  const int64_t first_round = record_.last_round + 1;
  std::vector<int> order = variant_order(spec_.seed, first_round, variants());
  // An agent's first round starts with the baseline, whose time the other variants' limits depend on.
  if (seat.shares[0].taken == 0) std::iter_swap(order.begin(), std::find(order.begin(), order.end(), 0));
  for (const int variant : order) {
    for (int64_t round = first_round; round < first_round + rounds && within_share(seat, variant); ++round) {
      record_.last_round = std::max(record_.last_round, round);
      taken.push_back(hand_out(issue(variant, round), seat, now));
    }
  }
}

AssignedRun Ledger::hand_out(OpenRun& run, Seat& seat, Now now) {
  ++run.serial;
  run.agent = seat.agent->id;
  run.machine = seat.agent->machine_id;
  if (run.attempts == 0) add_taken(seat, run.variant, 1);
  hold(run, seat, now);
  run.serial == 1 && run.value.empty() ? save_in_batch(run, seat) : save(run);
  return {run.number, run.serial, run.variant, run.round, spec_.seed_for(run.round), run.value};
}

}  // namespace grinder
