#include "coordinator/scheduling/agent_health.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace grinder {

AgentHealth::AgentHealth(Journal& journal, Roster& roster) : journal_(journal), roster_(roster) {
  for (const auto& [id, seat] : roster.seats()) {
    if (std::any_of(seat.shares.begin(), seat.shares.end(), is_benched)) benched_.insert(id);
  }
}

// Trying again would hide a test that now and then cannot start. In a search, it is the candidates that differ.
void AgentHealth::note_intermittent_error(Seat& seat, int variant, const RunResult& result) {
  if (journal_.spec().search.chooses_runs() || journal_.spec().is_control(variant) || seat.shares[variant].counted == 0)
    return;
  const Outcome outcome = result.judgement.outcome;
  if (outcome == Outcome::error && (result.exit_code || result.signal))
    seat.trouble.change().test_has_erred.set(variant);
  if (!is_counted(outcome) || !seat.trouble->test_has_erred[variant]) return;
  seat.trouble.change().test_has_erred.reset(variant);
  ++journal_.change_record().intermittent_errors;
}

void AgentHealth::note_result(Seat& seat, const OpenRun& run, const RunResult& result) {
  note_intermittent_error(seat, run.variant, result);
  const Judgement& judgement = result.judgement;
  Share share = seat.shares[run.variant];
  const bool counted = is_counted(judgement.outcome);
  // In a search, an agent that has worked is not to blame for a candidate that does not.
  const bool is_candidates_fault = journal_.spec().search.chooses_runs() && !counted && share.counted > 0;
  if (judgement.outcome == Outcome::cancelled || is_candidates_fault) return;

  if (judgement.outcome == Outcome::error || !seat.trouble->error.empty())
    seat.trouble.change().error = judgement.outcome == Outcome::error ? judgement.reason : "";
  seat.on_trial = false;
  if (counted && seat.trouble->probe) seat.trouble.change().probe.reset();
  const bool may_have_warning = share.uncounted_streak > 0;
  if (counted) {
    ++share.counted;
    share.uncounted_streak = 0;
  } else if (!run.has_erred_on(run.agent)) {
    ++share.uncounted_streak;
  }
  roster_.set_share(seat, run.variant, share);
  if (is_benched(share)) {
    benched_.insert(run.agent);
    seat.trouble.change().benched_for[run.variant] = judgement.reason;
  }

  const bool deserves_warning = is_benched(share) || (share.counted == 0 && share.uncounted_streak > 0);
  if (!may_have_warning && !deserves_warning) return;
  std::string text;
  if (deserves_warning) {
    text = fmt::format("{} {} {}{}{}: {}", seat.agent->machine.name,
                       share.counted == 0 ? "gave nothing but" : "began to give nothing but",
                       judgement.outcome == Outcome::error ? "errors" : "empty runs", journal_.for_variant(run.variant),
                       is_benched(share) ? ", and gets no more runs" : "", judgement.reason);
  }
  // The topic is stored, so a grind that began under an earlier release has this word.
  journal_.warn(fmt::format("unusable {} {}", run.variant, run.agent), std::move(text));
}

bool AgentHealth::is_at_fault(const Seat& seat) const {
  const Seats& seats = roster_.seats();
  for (int variant = 0; variant < journal_.variants(); ++variant) {
    const auto runs_it = [variant](const auto& other) {
      return other.second.shares[variant].counted > 0 && other.second.shares[variant].uncounted_streak == 0;
    };
    if (is_benched(seat.shares[variant]) && std::any_of(seats.begin(), seats.end(), runs_it)) return true;
  }
  return false;
}

std::vector<const Seat*> AgentHealth::seats_at_fault() const {
  std::vector<const Seat*> found;
  for (const AgentId& id : benched_) {
    const Seat& seat = roster_.seats().at(id);
    if (!seat.trouble->error.empty() && is_at_fault(seat)) found.push_back(&seat);
  }
  return found;
}

bool AgentHealth::has_untried_agent(const OpenRun& run) const {
  const Seats& seats = roster_.seats();
  return !journal_.spec().each && std::any_of(seats.begin(), seats.end(), [&](const auto& entry) {
    const Seat& seat = entry.second;
    return seat.agent->is_available() && roster_.takes_runs_of(seat, run.variant) && !run.has_erred_on(entry.first);
  });
}

// Where each agent has its own runs, those of a benched one have been closed, so there is nothing to come back to.
void AgentHealth::reinstate(Seat& seat) {
  if (journal_.spec().each || benched_.erase(seat.agent->id) == 0) return;
  for (int variant = 0; variant < journal_.variants(); ++variant) {
    if (!is_benched(seat.shares[variant])) continue;
    roster_.set_share(seat, variant, with_one_more_chance(seat.shares[variant]));
    seat.on_trial = true;
  }
}

void AgentHealth::probe_benched(const Tally& so_far, Seconds lease, Now now) {
  for (const AgentId& id : std::set(benched_)) {
    Seat& seat = roster_.seats().at(id);
    // A probe that gave `empty` would be one more run without a result. After a restart the kind is not known.
    const bool gave_empty = seat.trouble->error.empty() && so_far[Outcome::empty] > 0;
    if (gave_empty || !seat.agent->online || !seat.runs->held.empty()) continue;
    if (!seat.trouble->probe) seat.trouble.change().probe.emplace().put_off(lease, now.steady);
    if (now.steady < seat.trouble->probe->due || !is_at_fault(seat)) continue;
    seat.trouble.change().probe->put_off(lease, now.steady);
    reinstate(seat);
  }
}

}  // namespace grinder
