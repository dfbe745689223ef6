#include "coordinator/scheduling/ledger.hpp"

#include <algorithm>

namespace grinder {

Ledger::Ledger(SavedGrind saved, const StrategyMaker& make_strategy, const std::map<AgentId, Agent>& agents, Now now,
               Changes& changes)
    : record_(std::move(saved.record)),
      spec_(std::move(saved.spec)),
      changes_(changes),
      tally_(saved.tally),
      strategy_(make_strategy(spec_, record_.findings)),
      owed_(variants()),
      returned_(variants()),
      opened_at_(now.steady) {
  record_.issued.resize(variants());
  if (is_search()) record_.observed = 0;
  for (Observation& run : saved.observations) unobserved_[run.number] = std::move(run);
  if (record_.started_at && spec_.stop.seconds) {
    deadline_ = now.steady + *spec_.stop.seconds - std::max(0.0, now.wall - *record_.started_at);
  }
  for (const auto& [key, share] : saved.shares) {
    const auto& [grind, agent, variant] = key;
    add_seat(agents.at(agent), now).shares[variant] = share;
    owed_[variant] += owed(share);
    if (is_barred(share)) barred_.insert(agent);
  }
  for (OpenRun& saved_run : saved.open_runs) {
    OpenRun& run = open_[saved_run.number] = std::move(saved_run);
    Seat& seat = add_seat(agents.at(run.agent), now);
    if (run.batch != 0) ++batch_sizes_[run.batch];
    if (run.state == RunState::held) {
      hold(run, seat, now);
    } else {
      enqueue(run, run.state, now);
    }
  }
}

Budget Ledger::budget() const {
  Budget budget{record_.key, std::nullopt, std::nullopt};
  if (stopping()) return budget;
  if (spec_.stop.failures) budget.failures = *spec_.stop.failures - tally_.failures();
  if (spec_.stop.passes) budget.passes = *spec_.stop.passes - tally_[Outcome::pass];
  return budget;
}

std::vector<const OpenRun*> Ledger::running_on(const Seat& seat) const {
  std::vector<const OpenRun*> runs;
  for (const RunNumber number : seat.held) {
    if (std::ssize(runs) == width(seat)) break;
    runs.push_back(&open_.at(number));
  }
  return runs;
}

bool Ledger::admit(const Agent& agent, Now now) {
  const bool matches =
      agent.serves(record_.owner) && spec_.may_run_on(agent.machine) && (agent.online || !agent.is_pooled());
  // A pool's real agents may turn out unlike its labels. Asking it for more would then never end.
  const auto can_run = [&](const Variant& variant) { return variant.can_run_on(agent.machine); };
  if (agent.online && (!matches || !std::all_of(spec_.variants.begin(), spec_.variants.end(), can_run)))
    pools_.erase(agent.credential.pool);
  if (!matches && !seats_.contains(agent.id)) return false;
  add_seat(agent, now).matches = matches;
  return true;
}

Seat& Ledger::add_seat(const Agent& agent, Now now) {
  Seat& seat = seats_[agent.id];
  if (seat.agent != nullptr) return seat;
  seat.agent = &agent;
  seat.shares.resize(variants());
  seat.paces.resize(variants());
  seat.used_as_of = now.steady;
  return seat;
}

bool Ledger::is_fit(const Seat& seat, int variant) const {
  return seat.matches && spec_.variants[variant].can_run_on(seat.agent->machine) &&
         (!strategy_ || strategy_->wants(seat.agent->machine.name));
}

bool Ledger::usable(const Seat& seat, int variant) const {
  const Share& share = seat.shares[variant];
  return is_fit(seat, variant) && !is_barred(share) && (!spec_.each || share.quota > 0);
}

int64_t Ledger::remaining(int variant) const {
  return spec_.each ? owed_[variant] : spec_.runs - record_.issued[variant] + returned_[variant];
}

bool Ledger::has_runs_to_issue() const {
  if (stopping()) return false;
  for (int variant = 0; variant < variants(); ++variant) {
    if (remaining(variant) > 0) return true;
  }
  return !record_.shares_dealt;
}

Seconds Ledger::absence(const Seat& seat, Now now) const {
  return seat.agent->online ? -1 : now.steady - std::max(seat.agent->absent_since, opened_at_);
}

// It has been waited for long enough. An agent from a pool never comes back.
bool Ledger::is_gone(const Seat& seat, int variant, Now now) const {
  const Agent& agent = *seat.agent;
  if (!is_fit(seat, variant)) return true;
  if (!agent.online) return absence(seat, now) >= (agent.is_pooled() ? 0 : spec_.agent_wait);
  return agent.is_resting() && !agent.is_only_busy() &&
         now.steady - std::max(agent.resting_since, opened_at_) >= spec_.agent_wait;
}

int64_t Ledger::runs_waiting() const {
  int64_t runs = 0;
  for (int variant = 0; variant < variants() && !stopping(); ++variant) {
    runs += (record_.shares_dealt ? remaining(variant) : spec_.runs - record_.issued[variant] + returned_[variant]) -
            returned_[variant];
  }
  for (const auto& [id, seat] : seats_) runs += std::ssize(seat.waiting);
  return runs + std::ssize(waiting_);
}

std::set<RunNumber>& Ledger::queue_of(const OpenRun& run) {
  return spec_.each ? seats_.at(run.agent).waiting : waiting_;
}

std::string Ledger::for_variant(int variant) const {
  return variants() == 1 ? "" : " for variant " + spec_.variants[variant].name;
}

void Ledger::set_share(Seat& seat, int variant, const Share& share) {
  owed_[variant] += owed(share) - owed(seat.shares[variant]);
  seat.shares[variant] = share;
  if (is_barred(share)) barred_.insert(seat.agent->id);
  save_share(seat, variant);
}

void Ledger::add_taken(Seat& seat, int variant, int64_t count) {
  Share share = seat.shares[variant];
  share.taken += count;
  set_share(seat, variant, share);
}

OpenRun& Ledger::issue(int variant, int64_t round) {
  ++record_.issued[variant];
  const RunNumber number = ++record_.last_run;
  save();
  OpenRun& run = open_.try_emplace(open_.end(), number)->second;
  run.number = number;
  run.variant = variant;
  run.round = round;
  if (strategy_) run.value = strategy_->next_value();
  return run;
}

void Ledger::hold(OpenRun& run, Seat& seat, Now now) {
  run.state = RunState::held;
  run.weight = weight_of(seat, run);
  run.held_since = now.steady;
  seat.charge_until(now.steady);
  seat.load += run.weight;
  seat.held.insert(seat.held.end(), run.number);
  if (variants() == 1 || seat.held_in_round[run.round]++ == 0) ++held_rounds_;
  if (run.losses > 0) ++seat.held_after_loss;
}

void Ledger::release(OpenRun& run, Seat& seat, Now now) {
  seat.charge_until(now.steady);
  seat.load -= run.weight;
  seat.used -= static_cast<double>(run.weight) / whole_slot * (now.steady - run.held_since);
  seat.held.erase(run.number);
  if (variants() == 1 || --seat.held_in_round[run.round] == 0) {
    seat.held_in_round.erase(run.round);
    --held_rounds_;
  }
  if (run.losses > 0) --seat.held_after_loss;
}

// After a stop rule only runs that have started once are tried again; after a cancel, none.
void Ledger::enqueue(OpenRun& run, RunState state, Now now) {
  if (record_.cancelling || (stopping() && run.attempts == 0)) {
    return settle_unreported(run, Outcome::cancelled, run.attempts == 0 ? "never started" : run.problem, now);
  }
  run.state = state;
  queue_of(run).insert(run.number);
  if (run.attempts == 0) ++returned_[run.variant];
  save(run);
}

void Ledger::dequeue(const OpenRun& run) {
  queue_of(run).erase(run.number);
  if (run.attempts == 0) --returned_[run.variant];
}

void Ledger::settle(OpenRun& run, RunResult&& result, int serial, Now now) {
  const RunNumber number = run.number;
  ++tally_[result.judgement.outcome];
  if (strategy_) {
    unobserved_[number] = {number,
                           run.variant,
                           run.round,
                           run.agent.empty() ? "" : seats_.at(run.agent).agent->machine.name,
                           result.judgement.outcome,
                           run.attempts > 0,
                           result.judgement.signature,
                           run.value};
  }
  changes_.runs.push_back({.grind = record_.id,
                           .number = number,
                           .variant = run.variant,
                           .round = run.round,
                           .seed = spec_.seed_for(run.round),
                           .machine = run.agent.empty() ? std::nullopt : std::optional(run.machine),
                           .attempts = run.attempts,
                           .serial = serial,
                           .ended_at = now.wall,
                           .result = std::move(result),
                           .value = run.value});
  unsave(run);
  open_.erase(number);
}

void Ledger::settle_unreported(OpenRun& run, Outcome outcome, const std::string& reason, Now now) {
  settle(run, result_of(outcome, reason), run.serial + 1, now);
}

}  // namespace grinder
