// Fills the agents' free slots: by priority, and among equals by the slot time that each has had on that agent.
#include <algorithm>

#include "coordinator/scheduling/scheduler.hpp"

namespace grinder {
namespace {

struct Candidate {
  Ledger* ledger;
  Seat* seat;
};

struct Vacancy {
  Agent* agent;
  int64_t room;
  std::vector<Candidate> candidates;
  std::vector<std::pair<GrindId, std::vector<AssignedRun>>> taken;  // In the order in which they are to start.
};

bool goes_first(const Candidate& one, const Candidate& other) {
  const auto rank = [](const Candidate& c) { return std::pair(-c.ledger->spec().priority, c.seat->claim()); };
  return rank(one) < rank(other);
}

// False once the agent is full, or no grind has anything for it.
bool take_one_round(Vacancy& vacancy, Seconds lease, Now now) {
  while (vacancy.room > 0 && !vacancy.candidates.empty()) {
    const auto best = std::min_element(vacancy.candidates.begin(), vacancy.candidates.end(), goes_first);
    Agent& agent = *vacancy.agent;
    const bool is_probe = agent.is_benched() && !best->ledger->depends_on_benched();
    const int64_t load_before = best->seat->load;
    const std::vector<AssignedRun> runs =
        is_probe && now.steady < agent.probe.due ? std::vector<AssignedRun>() : best->ledger->take(*best->seat, now);
    if (runs.empty()) {
      vacancy.candidates.erase(best);
      continue;
    }
    if (is_probe) agent.probe.put_off(lease, now.steady);
    // A block has the agent to itself.
    vacancy.room -= best->ledger->spec().runs_in_blocks() ? vacancy.room : best->seat->load - load_before;
    if (vacancy.taken.empty() || vacancy.taken.back().first != best->ledger->record().id)
      vacancy.taken.push_back({best->ledger->record().id, {}});
    auto& all = vacancy.taken.back().second;
    all.insert(all.end(), runs.begin(), runs.end());
    return true;
  }
  return false;
}

}  // namespace

void Scheduler::dispatch(Now now) {
  std::vector<Vacancy> vacancies;
  for (auto& [name, agent] : agents_) {
    if (!agent.online || agent.is_resting() || agent.grinds.empty()) continue;
    Vacancy vacancy{&agent, agent.slots * whole_slot, {}, {}};
    for (const GrindId id : agent.grinds) {
      Ledger& ledger = *ledgers_.at(id);
      Seat& seat = ledger.seat_of(agent);
      seat.charge_until(now.steady);
      vacancy.room -= seat.load > 0 && ledger.spec().runs_in_blocks() ? agent.slots * whole_slot : seat.load;
      vacancy.candidates.push_back({&ledger, &seat});
    }
    if (vacancy.room > 0) vacancies.push_back(std::move(vacancy));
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
      touched_.insert(id);
    }
  }
}

}  // namespace grinder
