#include "coordinator/scheduling/active_grind.hpp"

#include <algorithm>

namespace grinder {
namespace {

// How long agents get to kill and report their runs after a cancel.
constexpr Seconds cancel_grace = 10;

}  // namespace

ActiveGrind::ActiveGrind(SavedGrind saved, const StrategyMaker& make_strategy, const std::map<AgentId, Agent>& agents,
                         Now now, Changes& changes)
    : journal_(saved, changes),
      strategy_(journal_, make_strategy, std::move(saved.observations)),
      roster_(journal_, strategy_, saved.shares, agents, now),
      ledger_(journal_, roster_, strategy_, saved, agents, now) {
  if (record().started_at && spec().stop.seconds)
    deadline_ = now.steady + *spec().stop.seconds - std::max(0.0, now.wall - *record().started_at);
}

Budget ActiveGrind::budget() const {
  Budget budget{record().key, std::nullopt, std::nullopt};
  if (stopping()) return budget;
  const StopRules& stop = spec().stop;
  if (stop.failures) budget.failures = *stop.failures - ledger_.tally().failures();
  if (stop.passes) budget.passes = *stop.passes - ledger_.tally()[Outcome::pass];
  return budget;
}

bool ActiveGrind::admit(const Agent& agent) {
  const Seat* seat = roster_.admit(agent);
  pools_.drop_pool_unless_suited(agent, seat);
  return seat != nullptr;
}

std::vector<AssignedRun> ActiveGrind::take(Seat& seat, Now now) {
  std::vector<AssignedRun> taken = allocator_.take(seat, now);
  if (taken.empty() || record().started_at) return taken;
  GrindRecord& started = journal_.change_record();
  started.state = GrindState::running;
  started.started_at = now.wall;
  if (spec().stop.seconds) deadline_ = now.steady + *spec().stop.seconds;
  journal_.warn("waiting", "");
  return taken;
}

void ActiveGrind::close_all_waiting(bool retries_too, Now now) {
  ledger_.close_waiting(nullptr, std::nullopt, retries_too, now);
  for (const auto& [id, seat] : roster_.seats()) ledger_.close_waiting(&seat, std::nullopt, retries_too, now);
}

void ActiveGrind::cancel(Now now) {
  journal_.change_record().cancelling = true;
  close_all_waiting(true, now);
}

void ActiveGrind::take_back_from_silent(Seconds lease, Now now) {
  const bool cancelling = record().cancelling;
  if (cancelling && !cancel_deadline_) cancel_deadline_ = now.steady + cancel_grace;
  for (auto& [id, seat] : roster_.seats()) {
    if (seat.runs->held.empty()) continue;
    const bool unreachable = cancelling && (!seat.agent->online || now.steady >= *cancel_deadline_);
    if (unreachable || roster_.absence(seat, now) >= std::min(lease, std::max(spec().agent_wait, 1.0)))
      retries_.take_back_all(seat, now);
  }
}

// The name of the rule, or nothing.
std::string ActiveGrind::stop_rule_met(Now now) const {
  const Budget left = budget();
  if (strategy_.is_done()) return "decided";
  if (left.failures.value_or(1) <= 0) return "failures";
  if (left.passes.value_or(1) <= 0) return "passes";
  return deadline_ && now.steady >= *deadline_ ? "time" : "";
}

void ActiveGrind::review(Seconds lease, Now now) {
  roster_.count_present();
  take_back_from_silent(lease, now);
  strategy_.catch_up();
  if (allocator_.deal_shares()) absences_.give_up_undealt(now);
  if (std::string rule = stopping() ? "" : stop_rule_met(now); !rule.empty()) {
    journal_.change_record().stopped_by = std::move(rule);
    close_all_waiting(false, now);
  }
  if (record().cancelling) return;
  if (!stopping()) health_.probe_benched(ledger_.tally(), lease, now);
  absences_.review(now);
}

bool ActiveGrind::has_runs_to_issue() const {
  if (stopping()) return false;
  for (int variant = 0; variant < journal_.variants(); ++variant) {
    if (ledger_.remaining(variant) > 0) return true;
  }
  return !record().shares_dealt;
}

void ActiveGrind::conclude(Now now) {
  strategy_.catch_up();
  const std::map<RunNumber, OpenRun>& open = ledger_.open_runs();
  const bool ends = open.empty() && !has_runs_to_issue();
  if (ends) {
    GrindRecord& ended = journal_.change_record();
    ended.state = ended.cancelling ? GrindState::cancelled : GrindState::done;
    ended.ended_at = now.wall;
  }
  if (std::string waiting = ends ? "" : absences_.why_waiting(); ends || waiting != record().waiting) {
    if (!record().started_at) journal_.warn("waiting", waiting);
    journal_.change_record().waiting = std::move(waiting);
  }
  roster_.warn_of_unable_agents();
  journal_.finish_commit(open.empty() ? std::nullopt : std::optional(open.begin()->first));
}

}  // namespace grinder
