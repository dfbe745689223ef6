// What time and absence decide: shares, leases, stop rules, giving up, and the end of the grind.
#include <fmt/core.h>

#include <algorithm>

#include "coordinator/scheduling/ledger.hpp"
#include "schema/model/duration.hpp"

namespace grinder {
namespace {

// How long agents get to kill and report their runs after a cancel.
constexpr Seconds cancel_grace = 10;

// A share can be millions of runs. So many get a row; the warning has the whole number.
constexpr int64_t max_written_off = 1000;

bool will_take_runs(const Agent& agent) {
  return agent.online && (!agent.is_resting() || agent.is_only_busy());
}

// "ub18-1", or "ub18-1 (draining)".
std::string absentee(const Agent& agent) {
  return agent.online ? fmt::format("{} ({})", agent.machine.name, agent.reason()) : agent.machine.name;
}

}  // namespace

void Ledger::review(Seconds lease, Now now) {
  if (record_.cancelling && !cancel_deadline_) cancel_deadline_ = now.steady + cancel_grace;
  online_agents_ = available_agents_ = online_slots_ = 0;
  for (auto& [id, seat] : seats_) {
    if (will_take_runs(*seat.agent) && seat.matches) {
      ++online_agents_;
      available_agents_ += seat.agent->is_available() ? 1 : 0;
      online_slots_ += width(seat);
    }
    if (seat.held.empty()) continue;
    const bool unreachable = record_.cancelling && (!seat.agent->online || now.steady >= *cancel_deadline_);
    if (unreachable || absence(seat, now) >= std::min(lease, std::max(spec_.agent_wait, 1.0))) {
      take_back(seat, {seat.held.begin(), seat.held.end()}, seat.agent->machine.name + " went silent", now);
    }
  }
  feed_strategy();
  deal_shares(now);
  apply_stop_rules(now);
  if (record_.cancelling) return;
  if (!stopping()) probe_benched(lease, now);
  for (int variant = 0; variant < variants(); ++variant) {
    if (spec_.each && record_.shares_dealt) {
      for (auto& [id, seat] : seats_) review_pinned(seat, variant, now);
    } else {
      review_variant(variant, now);
    }
  }
}

void Ledger::deal_shares(Now now) {
  if (online_agents_ == 0 || (spec_.each && record_.shares_dealt)) return;
  int64_t planned = 0;
  for (int variant = 0; variant < variants(); ++variant)
    planned += spec_.runs * std::max<int64_t>(1, deal_shares_of(variant));
  if (std::exchange(record_.shares_dealt, true)) return;
  if (spec_.each && spec_.search.shares.empty()) record_.planned = planned;
  for (int variant = 0; variant < variants() && spec_.each; ++variant) {
    if (owed_[variant] == 0)
      write_off(variant, spec_.runs, nullptr, "no agent with its tool was online at the start", now);
  }
  save();
}

// With an even spread, agents that join later get their half share too, from what is not set aside yet.
// Returns how many agents are there to run the variant.
int64_t Ledger::deal_shares_of(int variant) {
  const auto is_there = [&](const auto& entry) {
    const Agent& agent = *entry.second.agent;
    return (spec_.each ? will_take_runs(agent) : agent.is_available()) && is_fit(entry.second, variant);
  };
  const int64_t agents = std::count_if(seats_.begin(), seats_.end(), is_there);
  const int64_t half_share =
      agents == 0 || spec_.runs < agents || is_search() ? 0 : (spec_.runs + 2 * agents - 1) / (2 * agents);
  for (auto& entry : seats_) {
    Share share = entry.second.shares[variant];
    const std::string& name = entry.second.agent->machine.name;
    const bool is_prescribed = spec_.search.shares.contains(name);
    if (!(spec_.search.shares.empty() ? is_there(entry) : is_prescribed) || share.quota > 0 || share.taken > 0)
      continue;
    share.quota = is_prescribed ? spec_.search.shares.at(name)
                  : spec_.each  ? spec_.runs
                                : std::min(half_share, remaining(variant) - owed_[variant]);
    if (share.quota > 0) set_share(entry.second, variant, share);
  }
  return agents;
}

// The unbroken run of finished runs. One that was never started does not break it; one that was killed does, for good.
void Ledger::feed_strategy() {
  const RunNumber before = record_.observed;
  while (auto next = unobserved_.extract(record_.observed + 1)) {
    if (next.mapped().outcome == Outcome::cancelled && next.mapped().started) break;
    strategy_->observe(next.mapped());
    ++record_.observed;
  }
  if (record_.observed == before) return;
  record_.findings = strategy_->findings();
  save();
}

void Ledger::apply_stop_rules(Now now) {
  if (stopping()) return;
  const Budget left = budget();
  if (strategy_ && strategy_->is_done()) {
    record_.stopped_by = "decided";
  } else if (left.failures.value_or(1) <= 0) {
    record_.stopped_by = "failures";
  } else if (left.passes.value_or(1) <= 0) {
    record_.stopped_by = "passes";
  } else if (deadline_ && now.steady >= *deadline_) {
    record_.stopped_by = "time";
  } else {
    return;
  }
  save();
  close_waiting(waiting_, std::nullopt, false, now);
  for (const auto& [id, seat] : seats_) close_waiting(seat.waiting, std::nullopt, false, now);
}

void Ledger::cancel(Now now) {
  record_.cancelling = true;
  save();
  close_waiting(waiting_, std::nullopt, true, now);
  for (const auto& [id, seat] : seats_) close_waiting(seat.waiting, std::nullopt, true, now);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): settling a run takes it out of the original.
void Ledger::close_waiting(std::set<RunNumber> queue, std::optional<int> variant, bool retries_too, Now now) {
  for (const RunNumber number : queue) {
    OpenRun& run = open_.at(number);
    const bool started = run.attempts > 0;
    if (run.variant != variant.value_or(run.variant) || (started && !retries_too)) continue;
    dequeue(run);
    settle_unreported(run, started && !record_.cancelling ? Outcome::error : Outcome::cancelled,
                      started ? run.problem : "never started", now);
  }
}

// Runs that nobody can be found for end as errors, so that the grind cannot pass without them. `seat` is the agent
// that they are pinned to, if any.
void Ledger::write_off(int variant, int64_t unissued, const Seat* seat, const std::string& reason, Now now) {
  if (stopping()) unissued = 0;
  int64_t total = unissued;
  for (const RunNumber number : std::set(seat != nullptr ? seat->waiting : waiting_)) {
    OpenRun& run = open_.at(number);
    if (run.variant != variant) continue;
    // A pinned share counts its returned runs among those still owed.
    if (seat != nullptr && run.attempts == 0) {
      --unissued;
    } else {
      ++total;
    }
    dequeue(run);
    settle_unreported(run, Outcome::error, reason, now);
  }
  for (int64_t row = 0; row < std::min(unissued, max_written_off); ++row) {
    OpenRun& run = issue(variant, ++record_.last_round);
    if (seat != nullptr) {
      run.agent = seat->agent->id;
      run.machine = seat->agent->machine_id;
    }
    settle_unreported(run, Outcome::error, reason, now);
  }
  if (total == 0) return;
  warn(fmt::format("absent {} {}", variant, seat != nullptr ? seat->agent->id : ""),
       fmt::format("{}{} could not be run: {}", count_of(total, "run"), for_variant(variant), reason));
}

void Ledger::review_pinned(Seat& seat, int variant, Now now) {
  const Share share = seat.shares[variant];
  const bool absent = is_gone(seat, variant, now);
  if (!seat.held.empty() || (!absent && !is_barred(share))) return;
  if (is_barred(share)) {
    close_waiting(seat.waiting, variant, true, now);
  } else {
    const std::string why =
        is_fit(seat, variant) ? " was absent for over " + format_duration(spec_.agent_wait) : " no longer matches";
    write_off(variant, owed(share), &seat, absentee(*seat.agent) + why, now);
  }
  if (share.taken < share.quota) add_taken(seat, variant, share.quota - share.taken);
}

void Ledger::review_variant(int variant, Now now) {
  bool can_run = false;
  bool any_barred = false;
  bool awaited = false;         // An agent that might serve has not been away for too long yet.
  bool awaited_worker = false;  // And it has been part of this grind.
  Strings absent;
  for (auto& [id, seat] : seats_) {
    Share share = seat.shares[variant];
    const bool gone = is_gone(seat, variant, now);
    // One that is here and says that it takes no runs is not waited for while others can do the work.
    if ((gone || (seat.agent->online && !seat.agent->is_available())) && share.quota > 0) {
      share.quota = 0;
      set_share(seat, variant, share);
    }
    can_run = can_run || !seat.held.empty() || (will_take_runs(*seat.agent) && usable(seat, variant));
    any_barred = any_barred || is_barred(share);
    if (!is_fit(seat, variant) || will_take_runs(*seat.agent) || is_barred(share)) continue;
    awaited = awaited || !gone;
    awaited_worker = awaited_worker || (!gone && (share.quota > 0 || share.taken > 0));
    absent.push_back(absentee(*seat.agent));
  }
  // Where the agents that are here cannot run it at all, one that has been offline all along is not worth the wait.
  if (can_run || awaits_pool() || (any_barred ? awaited_worker : awaited || spec_.queue)) return;

  const int64_t unissued = spec_.runs - record_.issued[variant];
  if (unissued <= 0 && waiting_.empty()) return;
  const auto has_started = [&](RunNumber number) {
    return open_.at(number).variant == variant && open_.at(number).attempts > 0;
  };
  // A few errors say all there is to say about a test that cannot be run.
  if (any_barred && (tally_.unusable() > 0 || std::any_of(waiting_.begin(), waiting_.end(), has_started))) {
    close_waiting(waiting_, variant, true, now);
  } else {
    const std::string reason = absent.empty() ? "no agent is left that can run it"
                                              : fmt::format("no agent came within {}; offline: {}",
                                                            format_duration(spec_.agent_wait), list_some(absent, 5));
    write_off(variant, unissued, nullptr, reason, now);
  }
  record_.issued[variant] = spec_.runs;
  record_.shares_dealt = true;
  save();
}

std::string Ledger::why_waiting() const {
  const auto is_at_work = [](const auto& entry) { return entry.second.agent->online && !entry.second.held.empty(); };
  if (held_rounds_ > 0 && (online_agents_ > 0 || std::any_of(seats_.begin(), seats_.end(), is_at_work))) return "";
  Strings offline;
  Strings busy;
  Strings resting;
  bool has_own_share = false;  // One of those offline.
  for (const auto& [id, seat] : seats_) {
    const bool has_share = !seat.waiting.empty() || std::any_of(seat.shares.begin(), seat.shares.end(), owed);
    bool could_help = false;
    for (int variant = 0; variant < variants(); ++variant) {
      could_help =
          could_help || (is_fit(seat, variant) && (remaining(variant) > 0 || !open_.empty() || !record_.shares_dealt));
    }
    const bool needed = has_share || (could_help && (!spec_.each || !record_.shares_dealt));
    has_own_share = has_own_share || (has_share && !seat.agent->online);
    if (seat.matches && needed && !seat.agent->online && !seat.agent->is_pooled())
      offline.push_back(seat.agent->machine.name);
    if (seat.matches && needed && seat.agent->online)
      seat.agent->is_resting() ? resting.push_back(absentee(*seat.agent)) : busy.push_back(seat.agent->machine.name);
  }
  const auto are = [](const Strings& names) { return list_some(names, 3) + (names.size() == 1 ? " is" : " are"); };
  if (awaits_pool() && busy.empty() && !has_own_share) return why_waiting_for_pool();
  if (!resting.empty() && busy.empty() && !has_own_share) return are(resting) + " taking no runs";
  if (!offline.empty() && (busy.empty() || has_own_share)) {
    return are(offline) + " offline" + (spec_.queue ? "" : "; waiting up to " + format_duration(spec_.agent_wait));
  }
  if (!busy.empty()) return are(busy) + " busy with other grinds";
  if (online_agents_ > 0) return "no matching agent has Valgrind yet";
  return spec_.on.empty() ? "no agent has joined yet" : "no agent matches " + spec_.on + " yet";
}

void Ledger::conclude(Now now) {
  feed_strategy();
  const bool ends = open_.empty() && !has_runs_to_issue();
  if (ends) {
    record_.state = record_.cancelling ? GrindState::cancelled : GrindState::done;
    record_.ended_at = now.wall;
  }
  std::string waiting = ends ? "" : why_waiting();
  if (!ends && waiting == record_.waiting) return;
  if (!record_.started_at) warn("waiting", waiting);
  record_.waiting = std::move(waiting);
  save();
}

}  // namespace grinder
