// What becomes of a run when its attempt ends, or its agent no longer has it.
#include <fmt/core.h>

#include <algorithm>

#include "coordinator/scheduling/ledger.hpp"

namespace grinder {
namespace {

constexpr int max_tries = 3;

bool has_erred_on(const OpenRun& run, const AgentId& agent) {
  return std::find(run.erred_on.begin(), run.erred_on.end(), agent) != run.erred_on.end();
}

}  // namespace

bool Ledger::accept(const Agent& agent, AttemptReport& report, Now now) {
  const auto found = open_.find(report.ticket.run);
  if (found == open_.end()) return false;
  OpenRun& run = found->second;
  if (run.state != RunState::held || run.agent != agent.id || run.serial != report.ticket.serial) return false;

  Seat& seat = seat_of(agent);
  release(run, seat, now);
  if (!report.result) {
    // Unless the grind is stopping, the agent was stuck behind a slow run, and its batches start small again.
    seat.paces[run.variant].samples = 0;
    if (run.attempts == 0) add_taken(seat, run.variant, -1);
    enqueue(run, RunState::waiting, now);
  } else if (report.result->judgement.outcome == Outcome::cancelled && !record_.cancelling) {
    lose(run, agent.machine.name + " was stopped", RunState::waiting, now);
  } else {
    on_result(seat, run, std::move(*report.result), now);
  }
  return true;
}

bool Ledger::was_given_to_another(const Agent& agent, const Ticket& ticket) const {
  const auto found = open_.find(ticket.run);
  return found != open_.end() && found->second.serial == ticket.serial && found->second.agent != agent.id;
}

void Ledger::on_result(Seat& seat, OpenRun& run, RunResult&& result, Now now) {
  const Outcome outcome = result.judgement.outcome;
  ++run.attempts;
  if (is_counted(outcome)) seat.paces[run.variant].add(result.slot_seconds);
  // A narrow variant's block keeps the other slots idle.
  const int slots = seat.agent->slots;
  const int sharing =
      spec_.runs_in_blocks() ? std::min(slots, spec_.variants[run.variant].parallel.value_or(slots)) : slots;
  seat.used += result.slot_seconds * slots / sharing;
  // In a search, an agent that has worked is not to blame for a candidate that does not.
  const bool is_candidates_fault = is_search() && !is_counted(outcome) && seat.shares[run.variant].counted > 0;
  if (outcome != Outcome::cancelled && !is_candidates_fault) note_usability(seat, run, result);
  if (outcome != Outcome::error || record_.cancelling) return settle(run, std::move(result), run.serial, now);
  seat.erred_at = now.steady;

  if (!has_erred_on(run, run.agent)) run.erred_on.push_back(run.agent);
  // An agent that has never given a result may be what is broken, so its errors cost no try while others remain.
  if (seat.shares[run.variant].counted > 0 || !has_untried_agent(run)) ++run.errors;
  if (run.errors >= max_tries) return settle(run, std::move(result), run.serial, now);
  run.problem = result.judgement.reason;
  changes_.attempts.push_back(
      {{record_.key, run.number, run.serial}, AttemptKind::error, run.machine, now.wall, std::move(result)});
  enqueue(run, RunState::waiting, now);
}

void Ledger::note_usability(Seat& seat, const OpenRun& run, const RunResult& result) {
  Share share = seat.shares[run.variant];
  const bool counted = is_counted(result.judgement.outcome);
  seat.error = result.judgement.outcome == Outcome::error ? result.judgement.reason : "";
  seat.on_trial = false;
  if (counted) seat.probe.reset();
  const auto is_named = [&] { return is_barred(share) || (share.counted == 0 && share.unusable_streak > 0); };
  const bool was_named = is_named() || share.unusable_streak > 0;
  if (counted) {
    ++share.counted;
    share.unusable_streak = 0;
  } else if (!has_erred_on(run, run.agent)) {
    ++share.unusable_streak;
  }
  set_share(seat, run.variant, share);

  if (!was_named && !is_named()) return;
  std::string text;
  if (is_named()) {
    text = fmt::format("{} {} {}{}{}: {}", seat.agent->machine.name,
                       share.counted == 0 ? "gave nothing but" : "began to give nothing but",
                       result.judgement.outcome == Outcome::error ? "errors" : "empty runs", for_variant(run.variant),
                       is_barred(share) ? ", and gets no more runs" : "", result.judgement.reason);
  }
  warn(fmt::format("unusable {} {}", run.variant, run.agent), std::move(text));
}

void Ledger::lose(OpenRun& run, const std::string& reason, RunState state, Now now) {
  ++run.attempts;
  ++run.losses;
  run.problem = reason;
  changes_.attempts.push_back({{record_.key, run.number, run.serial},
                               AttemptKind::lost,
                               run.machine,
                               now.wall,
                               result_of(Outcome::error, reason)});
  if (run.losses < max_tries) return enqueue(run, state, now);
  const std::string text = fmt::format("lost with its agent {} times; the test may be what kills it", run.losses);
  warn("killer", fmt::format("run {} was {}", run.number, text));
  settle_unreported(run, Outcome::error, text, now);
}

// Agents start runs in order, so only the first few can have been running. With no reason, none was.
void Ledger::take_back(Seat& seat, const std::vector<RunNumber>& runs, const std::string& reason, Now now) {
  int running = reason.empty() ? 0 : width(seat);
  for (const RunNumber number : runs) {
    OpenRun& run = open_.at(number);
    release(run, seat, now);
    if (running-- > 0) {
      lose(run, reason, RunState::lost, now);
      continue;
    }
    if (run.attempts == 0) add_taken(seat, run.variant, -1);
    enqueue(run, RunState::unheard, now);
  }
}

void Ledger::recover(OpenRun& run, Seat& seat, Now now) {
  dequeue(run);
  if (run.state == RunState::lost) {
    --run.attempts;
    --run.losses;
    changes_.attempts.push_back(
        {{record_.key, run.number, run.serial}, AttemptKind::recovered, run.machine, now.wall, {}});
  } else if (run.attempts == 0) {
    add_taken(seat, run.variant, 1);
  }
  hold(run, seat, now);
  save(run);
}

void Ledger::reconcile(const Agent& agent, const std::set<Ticket>& held, bool restarted, Now now) {
  Seat& seat = seat_of(agent);
  std::vector<RunNumber> missing;
  for (const RunNumber number : seat.held) {
    if (!held.contains({record_.key, number, open_.at(number).serial})) missing.push_back(number);
  }
  take_back(seat, missing, restarted ? agent.machine.name + " restarted" : "", now);

  for (auto ticket = held.lower_bound({record_.key, 0, 0}); ticket != held.end() && ticket->grind == record_.key;
       ++ticket) {
    const auto found = open_.find(ticket->run);
    if (found == open_.end()) continue;
    OpenRun& run = found->second;
    const bool given_up = run.state == RunState::unheard || run.state == RunState::lost;
    if (given_up && run.agent == agent.id && run.serial == ticket->serial) recover(run, seat, now);
  }
}

}  // namespace grinder
