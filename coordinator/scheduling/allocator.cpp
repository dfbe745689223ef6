#include "coordinator/scheduling/allocator.hpp"

#include <algorithm>

#include "schema/model/seeds.hpp"

namespace grinder {

bool Allocator::deal_shares() {
  const bool were_dealt = journal_.record().shares_dealt;
  if (roster_.present().agents == 0 || (spec_.each && were_dealt)) return false;
  int64_t planned = 0;
  for (int variant = 0; variant < journal_.variants(); ++variant)
    planned += spec_.runs * std::max<int64_t>(1, deal_shares_of(variant));
  if (were_dealt) return false;
  GrindRecord& record = journal_.change_record();
  record.shares_dealt = true;
  if (spec_.each && spec_.search.shares.empty()) record.planned = planned;
  return true;
}

// With an even spread, agents that join later get their half share too, from what is not set aside yet.
// Returns how many agents are there to run the variant.
int64_t Allocator::deal_shares_of(int variant) {
  Seats& seats = roster_.seats();
  const auto is_there = [&](const auto& entry) {
    const Agent& agent = *entry.second.agent;
    return (spec_.each ? agent.will_take_runs() : agent.is_available()) && roster_.can_run(entry.second, variant);
  };
  const int64_t agents = std::count_if(seats.begin(), seats.end(), is_there);
  const int64_t half_share = agents == 0 || spec_.runs < agents || spec_.search.chooses_runs()
                                 ? 0
                                 : (spec_.runs + 2 * agents - 1) / (2 * agents);
  for (auto& entry : seats) {
    Share share = entry.second.shares[variant];
    const std::string& name = entry.second.agent->machine.name;
    const bool is_prescribed = spec_.search.shares.contains(name);
    if (!(spec_.search.shares.empty() ? is_there(entry) : is_prescribed) || share.quota > 0 || share.taken > 0)
      continue;
    share.quota = is_prescribed ? spec_.search.shares.at(name)
                  : spec_.each  ? spec_.runs
                                : std::min(half_share, ledger_.remaining(variant) - roster_.owed_in_all(variant));
    if (share.quota > 0) roster_.set_share(entry.second, variant, share);
  }
  return agents;
}

std::vector<AssignedRun> Allocator::take(Seat& seat, Now now) {
  std::vector<AssignedRun> taken;
  if (!has_room(seat)) return taken;
  take_waiting(seat, taken, now);
  // While a slow run holds up a search, the runs after it all try the same candidate. A few of those are enough.
  const GrindRecord& record = journal_.record();
  const bool is_far_ahead =
      spec_.search.chooses_runs() && record.last_run - record.observed >= 8 * roster_.present().slots;
  if (taken.empty() && !journal_.stopping() && !is_far_ahead) take_fresh(seat, taken, now);
  return taken;
}

// Quick runs with neighbouring numbers are stored far more cheaply, but not at the price of leaving an agent without.
int64_t Allocator::rounds_in_a_row(const Seat& seat) const {
  if (spec_.max_parallel || spec_.search.chooses_runs()) return 1;
  const int64_t to_spare = ledger_.remaining(0) / (4 * std::max<int64_t>(1, roster_.present().agents));
  return std::clamp<int64_t>(std::min(to_spare, whole_slot / seat.paces[0].weight()), 1, 100);
}

bool Allocator::has_room(const Seat& seat) const {
  // Under max_parallel an agent runs a round's runs one after another, so each round counts as one.
  if (spec_.max_parallel && ledger_.held_rounds() >= *spec_.max_parallel) return false;
  if (spec_.runs_in_blocks() || seat.on_trial) return seat.runs->held.empty();
  return seat.runs->load < roster_.width(seat) * whole_slot;
}

bool Allocator::within_share(const Seat& seat, int variant) const {
  const int64_t remaining = ledger_.remaining(variant);
  if (!roster_.takes_runs_of(seat, variant) || remaining == 0) return false;
  return owed(seat.shares[variant]) > 0 || remaining > roster_.owed_in_all(variant);
}

// A run that has started before stands outside the shares, so that it can always go where it has the best chance.
bool Allocator::may_take(const Seat& seat, const OpenRun& run) const {
  if (run.attempts == 0) return within_share(seat, run.variant);
  if (!roster_.takes_runs_of(seat, run.variant)) return false;
  // One of the runs that went down with an agent may have killed it. Kept apart, the others are not blamed again.
  if (run.losses > 0 && seat.held_after_loss > 0) return false;
  return !run.has_erred_on(seat.agent->id) || !health_.has_untried_agent(run);
}

void Allocator::take_waiting(Seat& seat, std::vector<AssignedRun>& taken, Now now) {
  const std::set<RunNumber>& queue = ledger_.waiting_for(spec_.each ? &seat : nullptr);
  for (auto next = queue.begin(); next != queue.end();) {
    OpenRun& run = ledger_.run(*next++);
    const bool whole_block = spec_.runs_in_blocks() && !spec_.max_parallel;
    if (!taken.empty() && run.round != taken[0].round && !whole_block) return;
    if (!may_take(seat, run)) continue;
    ledger_.dequeue(run);
    taken.push_back(ledger_.hand_out(run, seat, now));
  }
}

// A round is one run of each variant, with one seed. A block is several rounds, sorted by variant, and enough of them
// to keep the widest variant at full width for most of its turn.
void Allocator::take_fresh(Seat& seat, std::vector<AssignedRun>& taken, Now now) {
  int64_t rounds = 1;
  if (spec_.runs_in_blocks()) {
    rounds = roster_.width(seat) * std::clamp<int64_t>(whole_slot / seat.paces[0].weight(), 1, 8);
    if (spec_.max_parallel) rounds = std::min(rounds, *spec_.max_parallel - ledger_.held_rounds());
  }
  const int64_t first_round = journal_.record().last_round + 1;
  std::vector<int> order = variant_order(spec_.seed, first_round, journal_.variants());
  // An agent's first round starts with the baseline, whose time the other variants' limits depend on.
  if (seat.shares[0].taken == 0) std::iter_swap(order.begin(), std::find(order.begin(), order.end(), 0));
  for (const int variant : order) {
    for (int64_t round = first_round; round < first_round + rounds && within_share(seat, variant); ++round)
      taken.push_back(ledger_.hand_out(ledger_.issue(variant, round), seat, now));
  }
}

}  // namespace grinder
