#include "coordinator/scheduling/ledger.hpp"

#include <algorithm>

namespace grinder {

Ledger::Ledger(Journal& journal, Roster& roster, StrategyFeed& strategy, SavedGrind& saved,
               const std::map<AgentId, Agent>& agents, Now now)
    : journal_(journal), roster_(roster), strategy_(strategy), tally_(saved.tally), returned_(journal.variants()) {
  for (OpenRun& saved_run : saved.open_runs) {
    OpenRun& run = open_[saved_run.number] = std::move(saved_run);
    Seat& seat = roster_.add_seat(agents.at(run.agent));
    if (run.state == RunState::held) {
      hold(run, seat, now);
    } else {
      enqueue(run, run.state, now);
    }
  }
}

OpenRun* Ledger::find(RunNumber number) {
  const auto found = open_.find(number);
  return found == open_.end() ? nullptr : &found->second;
}

int64_t Ledger::remaining(int variant) const {
  return spec_.each ? roster_.owed_in_all(variant)
                    : spec_.runs - journal_.record().issued[variant] + returned_[variant];
}

int64_t Ledger::runs_waiting() const {
  const GrindRecord& record = journal_.record();
  int64_t runs = 0;
  for (int variant = 0; variant < journal_.variants() && !journal_.stopping(); ++variant)
    runs += record.shares_dealt ? remaining(variant) - returned_[variant] : spec_.runs - record.issued[variant];
  for (const auto& [id, seat] : roster_.seats()) runs += std::ssize(seat.runs->waiting);
  return runs + std::ssize(waiting_);
}

std::set<RunNumber>& Ledger::queue_of(const OpenRun& run) {
  return spec_.each ? roster_.seats().at(run.agent).runs.change().waiting : waiting_;
}

OpenRun& Ledger::issue(int variant, int64_t round) {
  GrindRecord& record = journal_.change_record();
  ++record.issued[variant];
  record.last_round = std::max(record.last_round, round);
  const RunNumber number = ++record.last_run;
  OpenRun& run = open_.try_emplace(open_.end(), number)->second;
  run.number = number;
  run.variant = variant;
  run.round = round;
  run.value = strategy_.value_for(number);
  return run;
}

// The part of a slot that the run is taken to occupy, which decides how many such runs the agent holds at once.
int64_t Ledger::weight_of(const Seat& seat, const OpenRun& run) const {
  if (run.losses > 0 || spec_.search.chooses_runs()) return whole_slot;
  const Roster::Presence& present = roster_.present();
  // In a large fleet batches are smaller, so that the runs in hand, which are all in memory, do not grow with it.
  constexpr int64_t most_in_hand = 50'000;
  const int64_t weight =
      std::min(whole_slot, std::max(seat.paces[run.variant].weight(), present.slots * whole_slot / most_in_hand));
  if (spec_.each || present.agents < 2) return weight;
  // Batches shrink towards the end, so that the agents finish together.
  const int64_t tail =
      2 * present.slots * whole_slot / std::max<int64_t>(1, remaining(run.variant) * journal_.variants());
  // They do not shrink below the work that a round trip and a commit are worth.
  constexpr Seconds shortest_batch = 0.025;
  const auto heaviest = static_cast<int64_t>(std::min(1.0, seat.paces[run.variant].mean / shortest_batch) * whole_slot);
  return std::max(weight, std::min(tail, heaviest));
}

void Ledger::hold(OpenRun& run, Seat& seat, Now now) {
  run.state = RunState::held;
  run.weight = weight_of(seat, run);
  run.held_since = now.steady;
  seat.charge_until(now.steady);
  seat.runs.change().load += run.weight;
  seat.runs.change().held.insert(seat.runs.change().held.end(), run.number);
  if (journal_.variants() == 1 || seat.runs.change().held_in_round[run.round]++ == 0) ++held_rounds_;
  if (run.losses > 0) ++seat.held_after_loss;
}

AssignedRun Ledger::hand_out(OpenRun& run, Seat& seat, Now now) {
  ++run.serial;
  run.agent = seat.agent->id;
  run.machine = seat.agent->machine_id;
  if (run.attempts == 0) roster_.add_taken(seat, run.variant, 1);
  hold(run, seat, now);
  run.serial == 1 && run.value.empty() ? journal_.save_in_batch(run, seat) : journal_.save(run);
  return {run.number, run.serial, run.variant, run.round, spec_.seed_for(run.round), run.value};
}

void Ledger::release(OpenRun& run, Seat& seat, Now now) {
  seat.charge_until(now.steady);
  seat.runs.change().load -= run.weight;
  seat.used -= static_cast<double>(run.weight) / whole_slot * (now.steady - run.held_since);
  seat.runs.change().held.erase(run.number);
  if (journal_.variants() == 1 || --seat.runs.change().held_in_round[run.round] == 0) {
    seat.runs.change().held_in_round.erase(run.round);
    --held_rounds_;
  }
  if (run.losses > 0) --seat.held_after_loss;
}

void Ledger::restore(OpenRun& run, Seat& seat, Now now) {
  dequeue(run);
  if (run.state == RunState::lost) {
    --run.attempts;
    --run.losses;
    journal_.save_attempt(run, AttemptKind::recovered, {}, now);
  } else if (run.attempts == 0) {
    roster_.add_taken(seat, run.variant, 1);
  }
  hold(run, seat, now);
  journal_.save(run);
}

// After a stop rule, only runs that have started once are tried again. After a cancel, none is.
void Ledger::enqueue(OpenRun& run, RunState state, Now now) {
  if (journal_.record().cancelling || (journal_.stopping() && run.attempts == 0)) {
    return settle_unreported(run, Outcome::cancelled, run.attempts == 0 ? "never started" : run.problem, now);
  }
  run.state = state;
  queue_of(run).insert(run.number);
  if (run.attempts == 0) ++returned_[run.variant];
  journal_.save(run);
}

void Ledger::dequeue(const OpenRun& run) {
  queue_of(run).erase(run.number);
  if (run.attempts == 0) --returned_[run.variant];
}

void Ledger::settle(OpenRun& run, RunResult&& result, int serial, Now now) {
  const RunNumber number = run.number;
  if (!spec_.is_control(run.variant)) ++tally_[result.judgement.outcome];
  if (strategy_.has_strategy())
    strategy_.add(run, run.agent.empty() ? "" : roster_.seats().at(run.agent).agent->machine.name, result.judgement);
  journal_.save_settled(run, std::move(result), serial, now);
  open_.erase(number);
}

void Ledger::settle_unreported(OpenRun& run, Outcome outcome, const std::string& reason, Now now) {
  settle(run, result_of(outcome, reason), run.serial + 1, now);
}

void Ledger::close_waiting(const Seat* seat, std::optional<int> variant, bool retries_too, Now now) {
  // Settling a run takes it out of the queue, so this goes through a copy.
  for (const RunNumber number : std::set(waiting_for(seat))) {
    OpenRun& run = open_.at(number);
    const bool started = run.attempts > 0;
    if (run.variant != variant.value_or(run.variant) || (started && !retries_too)) continue;
    dequeue(run);
    settle_unreported(run, started && !journal_.record().cancelling ? Outcome::error : Outcome::cancelled,
                      started ? run.problem : "never started", now);
  }
}

}  // namespace grinder
