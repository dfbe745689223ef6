#include "coordinator/scheduling/retries.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace grinder {
namespace {

constexpr int max_tries = 3;

// The slot time that the run has cost. A narrow variant's block keeps the agent's other slots idle.
Seconds slot_time_used(const Spec& spec, const OpenRun& run, int slots, Seconds slot_seconds) {
  const int sharing =
      spec.runs_in_blocks() ? std::min(slots, spec.variants[run.variant].parallel.value_or(slots)) : slots;
  return slot_seconds * slots / sharing;
}

}  // namespace

bool Retries::accept(const Agent& agent, AttemptReport& report, Now now) {
  OpenRun* run = ledger_.find(report.ticket.run);
  if (run == nullptr || run->state != RunState::held || run->agent != agent.id || run->serial != report.ticket.serial)
    return false;

  Seat& seat = roster_.seats().at(agent.id);
  ledger_.release(*run, seat, now);
  if (!report.result) {
    // Unless the grind is stopping, the agent was stuck behind a slow run, and its batches start small again.
    seat.paces[run->variant].samples = 0;
    if (run->attempts == 0) roster_.add_taken(seat, run->variant, -1);
    ledger_.enqueue(*run, RunState::waiting, now);
  } else if (report.result->judgement.outcome == Outcome::cancelled && !journal_.record().cancelling) {
    const std::string& reason = report.result->judgement.reason;
    lose(*run, agent.machine.name + " " + (reason.empty() || reason == "cancelled" ? "was stopped" : reason),
         RunState::waiting, now);
  } else {
    on_result(seat, *run, std::move(*report.result), now);
  }
  return true;
}

bool Retries::was_given_to_another(const Agent& agent, const Ticket& ticket) const {
  const OpenRun* run = ledger_.find(ticket.run);
  return run != nullptr && run->serial == ticket.serial && run->agent != agent.id;
}

void Retries::on_result(Seat& seat, OpenRun& run, RunResult&& result, Now now) {
  const Outcome outcome = result.judgement.outcome;
  ++run.attempts;
  if (is_counted(outcome)) seat.paces[run.variant].add(result.slot_seconds);
  seat.used += slot_time_used(journal_.spec(), run, seat.agent->slots, result.slot_seconds);
  health_.note_result(seat, run, result);
  if (outcome != Outcome::error || journal_.record().cancelling)
    return ledger_.settle(run, std::move(result), run.serial, now);
  seat.trouble.change().erred_at = now.steady;

  if (!run.has_erred_on(run.agent)) run.erred_on.push_back(run.agent);
  // An agent that has never given a result may be what is broken, so its errors cost no try while others remain.
  if (seat.shares[run.variant].counted > 0 || !health_.has_untried_agent(run)) ++run.errors;
  if (run.errors >= max_tries) return ledger_.settle(run, std::move(result), run.serial, now);
  run.problem = result.judgement.reason;
  journal_.save_attempt(run, AttemptKind::error, std::move(result), now);
  ledger_.enqueue(run, RunState::waiting, now);
}

void Retries::lose(OpenRun& run, const std::string& reason, RunState state, Now now) {
  ++run.attempts;
  ++run.losses;
  run.problem = reason;
  journal_.save_attempt(run, AttemptKind::lost, result_of(Outcome::error, reason), now);
  if (run.losses < max_tries) return ledger_.enqueue(run, state, now);
  const std::string text = fmt::format("lost with its agent {} times; the test may be what kills it", run.losses);
  journal_.warn("killer", fmt::format("run {} was {}", run.number, text));
  ledger_.settle_unreported(run, Outcome::error, text, now);
}

// Agents start runs in order, so only the first few can have been running. With no reason, none was.
void Retries::take_back(Seat& seat, const std::vector<RunNumber>& runs, const std::string& reason, Now now) {
  int running = reason.empty() ? 0 : roster_.width(seat);
  for (const RunNumber number : runs) {
    OpenRun& run = ledger_.run(number);
    ledger_.release(run, seat, now);
    if (running-- > 0) {
      lose(run, reason, RunState::lost, now);
      continue;
    }
    if (run.attempts == 0) roster_.add_taken(seat, run.variant, -1);
    ledger_.enqueue(run, RunState::unheard, now);
  }
}

void Retries::take_back_all(Seat& seat, Now now) {
  take_back(seat, {seat.runs->held.begin(), seat.runs->held.end()}, seat.agent->machine.name + " went silent", now);
}

void Retries::reconcile(const Agent& agent, const std::set<Ticket>& held, bool restarted, Now now) {
  Seat& seat = roster_.seats().at(agent.id);
  const GrindKey key = journal_.record().key;
  std::vector<RunNumber> missing;
  for (const RunNumber number : seat.runs->held) {
    if (!held.contains({key, number, ledger_.run(number).serial})) missing.push_back(number);
  }
  take_back(seat, missing, restarted ? agent.machine.name + " restarted" : "", now);

  for (auto ticket = held.lower_bound({key, 0, 0}); ticket != held.end() && ticket->grind == key; ++ticket) {
    OpenRun* run = ledger_.find(ticket->run);
    const bool given_up = run != nullptr && (run->state == RunState::unheard || run->state == RunState::lost);
    if (given_up && run->agent == agent.id && run->serial == ticket->serial) ledger_.restore(*run, seat, now);
  }
}

}  // namespace grinder
