// Fills the agents' free slots, each from its queue of grinds.
#include <algorithm>
#include <iterator>

#include "coordinator/scheduling/scheduler.hpp"
#include "schema/model/agent_spec.hpp"

namespace grinder {
namespace {

struct Vacancy {
  Agent* agent;
  int64_t room;
  std::optional<GrindQueue::Rank> passed_over;  // The grinds up to this one have nothing more for it.
  std::vector<std::pair<GrindId, std::vector<AssignedRun>>> taken;  // In the order in which they are to start.
};

// A hand-out costs a row and a message however few runs it has. So an agent with plenty in hand gets its next runs
// together, rather than one for each that it reports.
int64_t room_to_fill(int slots, const GrindQueue::Held& held) {
  const int64_t room = slots * whole_slot - held.load;
  const bool has_plenty = held.runs > int64_t{4} * slots && room < whole_slot / 3;
  return has_plenty ? 0 : room;
}

// False if the grind has nothing for the agent.
bool take_round(Vacancy& vacancy, const GrindQueue::Entry& entry, Seconds lease, Now now) {
  Agent& agent = *vacancy.agent;
  ActiveGrind& active = *entry.active;
  const bool is_probe = agent.is_benched() && !active.depends_on_benched();
  if (is_probe && now.steady < agent.probe.due) return false;
  const int64_t load_before = entry.seat->runs->load;
  std::vector<AssignedRun> runs = active.take(*entry.seat, now);
  if (runs.empty()) return false;
  if (is_probe) agent.probe.put_off(lease, now.steady);
  // A block has the agent to itself.
  vacancy.room -= active.spec().runs_in_blocks() ? vacancy.room : entry.seat->runs->load - load_before;
  if (vacancy.taken.empty() || vacancy.taken.back().first != active.record().id)
    vacancy.taken.push_back({active.record().id, {}});
  std::move(runs.begin(), runs.end(), std::back_inserter(vacancy.taken.back().second));
  agent.queue.update(entry);
  return true;
}

// Takes a round, or a few in a row. False once the agent is full, or no grind has anything for it.
bool take_some(Vacancy& vacancy, Seconds lease, Now now) {
  int64_t rounds = 0;
  while (vacancy.room > 0) {
    const std::optional<GrindQueue::Entry> entry = vacancy.agent->queue.next(vacancy.passed_over);
    if (!entry) break;
    if (!take_round(vacancy, *entry, lease, now)) {
      vacancy.passed_over = entry->rank();
    } else if (++rounds >= entry->active->allocator().rounds_in_a_row(*entry->seat)) {
      break;
    }
  }
  return rounds > 0;
}

}  // namespace

void Scheduler::dispatch(Now now) {
  std::vector<Vacancy> vacancies;
  for (auto& [name, agent] : agents_) {
    if (!agent.online || agent.is_resting() || agent.grinds.empty()) continue;
    const int64_t room = room_to_fill(agent.slots, agent.queue.refresh(now.steady));
    if (room > 0) vacancies.push_back({&agent, room});
  }
  // A little for each in turn, the longest unserved first, so that a few runs still reach many machines.
  std::vector<Vacancy*> open;
  open.reserve(vacancies.size());
  for (Vacancy& vacancy : vacancies) open.push_back(&vacancy);
  std::stable_sort(open.begin(), open.end(),
                   [](const Vacancy* a, const Vacancy* b) { return a->agent->last_served < b->agent->last_served; });
  while (!open.empty()) {
    std::vector<Vacancy*> still_open;
    for (Vacancy* vacancy : open) {
      if (!take_some(*vacancy, lease_, now)) continue;
      vacancy->agent->last_served = ++hand_outs_;
      still_open.push_back(vacancy);
    }
    open = std::move(still_open);
  }

  for (Vacancy& vacancy : vacancies) {
    for (auto& [id, runs] : vacancy.taken) {
      ActiveGrind& active = *grinds_.at(id);
      Seat& seat = active.seat_of(*vacancy.agent);
      const bool is_new = !std::exchange(seat.knows_spec, true);
      effects_.messages.emplace_back(vacancy.agent->id,
                                     Assign{active.budget(), id, is_new ? spec_for_agents(active.spec()) : Json(),
                                            std::move(runs), is_new ? hints_for_agents(active.spec()) : Json()});
      vacancy.agent->queue.note_holding({&active, &seat});
      touched_.insert(id);
    }
  }
}

}  // namespace grinder
