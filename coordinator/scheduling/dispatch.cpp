// Fills the agents' free slots: by priority, and among equals by the slot time that each has had on that agent.
#include <algorithm>
#include <iterator>
#include <queue>

#include "coordinator/scheduling/scheduler.hpp"

namespace grinder {
namespace {

struct Candidate {
  Ledger* ledger;
  Seat* seat;
  std::tuple<int64_t, Seconds, GrindId> rank;  // The least goes first.

  Candidate(Ledger& of, Seat& on) : ledger(&of), seat(&on), rank(-of.spec().priority, on.claim(), of.record().id) {}
  bool operator<(const Candidate& other) const { return rank > other.rank; }
};

struct Vacancy {
  Agent* agent;
  int64_t room;
  std::priority_queue<Candidate> candidates;
  // The grind whose turn it is, and the load at which that ends.
  std::optional<Candidate> current;
  int64_t turn_ends_at = 0;
  std::vector<std::pair<GrindId, std::vector<AssignedRun>>> taken;  // In the order in which they are to start.
};

// Quick runs come a tenth of a second's worth at a turn. Each grind in a commit costs as much as many runs do.
constexpr int64_t turn = whole_slot / 10;

// False if no grind has anything more for the agent.
bool choose_grind(Vacancy& vacancy) {
  if (vacancy.current && vacancy.current->seat->load < vacancy.turn_ends_at) return true;
  if (vacancy.current) vacancy.candidates.emplace(*vacancy.current->ledger, *vacancy.current->seat);
  if (vacancy.candidates.empty()) return false;
  vacancy.current = vacancy.candidates.top();
  vacancy.candidates.pop();
  vacancy.turn_ends_at = vacancy.current->seat->load + turn;
  return true;
}

// False once the agent is full, or no grind has anything for it.
bool take_one_round(Vacancy& vacancy, Seconds lease, Now now) {
  Agent& agent = *vacancy.agent;
  while (vacancy.room > 0 && choose_grind(vacancy)) {
    Ledger& ledger = *vacancy.current->ledger;
    Seat& seat = *vacancy.current->seat;
    const bool is_probe = agent.is_benched() && !ledger.depends_on_benched();
    const int64_t load_before = seat.load;
    std::vector<AssignedRun> runs =
        is_probe && now.steady < agent.probe.due ? std::vector<AssignedRun>() : ledger.take(seat, now);
    if (runs.empty()) {
      vacancy.current.reset();
      continue;
    }
    if (is_probe) agent.probe.put_off(lease, now.steady);
    // A block has the agent to itself.
    vacancy.room -= ledger.spec().runs_in_blocks() ? vacancy.room : seat.load - load_before;
    if (vacancy.taken.empty() || vacancy.taken.back().first != ledger.record().id)
      vacancy.taken.push_back({ledger.record().id, {}});
    std::move(runs.begin(), runs.end(), std::back_inserter(vacancy.taken.back().second));
    return true;
  }
  return false;
}

}  // namespace

void Scheduler::dispatch(Now now) {
  std::vector<Vacancy> vacancies;
  for (auto& [name, agent] : agents_) {
    if (!agent.online || agent.is_resting() || agent.grinds.empty()) continue;
    Vacancy vacancy{&agent, agent.slots * whole_slot};
    std::erase_if(agent.holding,
                  [&](GrindId id) { return !is_active(id) || ledgers_.at(id)->seat_of(agent).load == 0; });
    for (const GrindId id : agent.holding) {
      Ledger& ledger = *ledgers_.at(id);
      vacancy.room -= ledger.spec().runs_in_blocks() ? agent.slots * whole_slot : ledger.seat_of(agent).load;
    }
    if (vacancy.room <= 0) continue;
    for (const GrindId id : agent.grinds) {
      Ledger& ledger = *ledgers_.at(id);
      Seat& seat = ledger.seat_of(agent);
      seat.charge_until(now.steady);
      vacancy.candidates.emplace(ledger, seat);
    }
    vacancies.push_back(std::move(vacancy));
  }
  // One round each in turn, the longest unserved first, so that a few runs still reach many machines.
  std::vector<Vacancy*> open;
  open.reserve(vacancies.size());
  for (Vacancy& vacancy : vacancies) open.push_back(&vacancy);
  std::stable_sort(open.begin(), open.end(),
                   [](const Vacancy* a, const Vacancy* b) { return a->agent->last_served < b->agent->last_served; });
  while (!open.empty()) {
    std::vector<Vacancy*> still_open;
    for (Vacancy* vacancy : open) {
      if (!take_one_round(*vacancy, lease_, now)) continue;
      vacancy->agent->last_served = ++hand_outs_;
      still_open.push_back(vacancy);
    }
    open = std::move(still_open);
  }

  for (Vacancy& vacancy : vacancies) {
    for (auto& [id, runs] : vacancy.taken) {
      const Ledger& ledger = *ledgers_.at(id);
      const bool is_new = vacancy.agent->knows_spec.insert(id).second;
      effects_.messages.emplace_back(
          vacancy.agent->id, Assign{ledger.budget(), id, is_new ? ledger.spec().given : Json(), std::move(runs)});
      vacancy.agent->holding.insert(id);
      touched_.insert(id);
    }
  }
}

}  // namespace grinder
