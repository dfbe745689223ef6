#include "coordinator/scheduling/absences.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "schema/model/duration.hpp"

namespace grinder {
namespace {

// A share can be millions of runs. This many of them get a row, and the warning has the whole number.
constexpr int64_t max_written_off = 1000;

// "ub18-1", or "ub18-1 (draining)".
std::string absentee(const Agent& agent) {
  return agent.online ? fmt::format("{} ({})", agent.machine.name, agent.reason()) : agent.machine.name;
}

}  // namespace

void Absences::give_up_undealt(Now now) {
  for (int variant = 0; variant < journal_.variants() && spec_.each; ++variant) {
    if (roster_.owed_in_all(variant) == 0)
      write_off(variant, spec_.runs, nullptr, "no agent with its tool was online at the start", now);
  }
}

void Absences::review(Now now) {
  for (int variant = 0; variant < journal_.variants(); ++variant) {
    if (spec_.each && journal_.record().shares_dealt) {
      for (auto& [id, seat] : roster_.seats()) review_own_runs(seat, variant, now);
    } else {
      review_common_runs(variant, now);
    }
  }
}

// `seat` is the agent that the runs were meant for, if any.
void Absences::write_off(int variant, int64_t unissued, const Seat* seat, const std::string& reason, Now now) {
  if (journal_.stopping()) unissued = 0;
  int64_t total = unissued;
  for (const RunNumber number : std::set(ledger_.waiting_for(seat))) {
    OpenRun& run = ledger_.run(number);
    if (run.variant != variant) continue;
    // An agent's own share counts its returned runs among those still owed.
    if (seat != nullptr && run.attempts == 0) {
      --unissued;
    } else {
      ++total;
    }
    ledger_.dequeue(run);
    ledger_.settle_unreported(run, Outcome::error, reason, now);
  }
  for (int64_t row = 0; row < std::min(unissued, max_written_off); ++row) {
    OpenRun& run = ledger_.issue(variant, journal_.record().last_round + 1);
    if (seat != nullptr) {
      run.agent = seat->agent->id;
      run.machine = seat->agent->machine_id;
    }
    ledger_.settle_unreported(run, Outcome::error, reason, now);
  }
  if (total == 0) return;
  journal_.warn(
      fmt::format("absent {} {}", variant, seat != nullptr ? seat->agent->id : ""),
      fmt::format("{}{} could not be run: {}", count_of(total, "run"), journal_.for_variant(variant), reason));
}

void Absences::review_own_runs(Seat& seat, int variant, Now now) {
  const Share share = seat.shares[variant];
  const bool absent = roster_.is_gone(seat, variant, now);
  if (!seat.runs->held.empty() || (!absent && !is_benched(share))) return;
  if (is_benched(share)) {
    ledger_.close_waiting(&seat, variant, true, now);
  } else {
    const std::string why = roster_.can_run(seat, variant) ? " was absent for over " + format_duration(spec_.agent_wait)
                                                           : " no longer matches";
    write_off(variant, owed(share), &seat, absentee(*seat.agent) + why, now);
  }
  if (share.taken < share.quota) roster_.add_taken(seat, variant, share.quota - share.taken);
}

void Absences::review_common_runs(int variant, Now now) {
  bool can_run = false;
  bool any_benched = false;
  bool awaited = false;         // An agent that might serve has not been away for too long yet.
  bool awaited_worker = false;  // Such an agent has also been part of this grind.
  Strings absent;
  for (auto& [id, seat] : roster_.seats()) {
    const Agent& agent = *seat.agent;
    Share share = seat.shares[variant];
    const bool gone = roster_.is_gone(seat, variant, now);
    // An agent that is here and says that it takes no runs is not waited for while others can do the work.
    if ((gone || (agent.online && !agent.is_available())) && share.quota > 0) {
      share.quota = 0;
      roster_.set_share(seat, variant, share);
    }
    can_run = can_run || !seat.runs->held.empty() || (agent.will_take_runs() && roster_.takes_runs_of(seat, variant));
    any_benched = any_benched || is_benched(share);
    if (!roster_.can_run(seat, variant) || agent.will_take_runs() || is_benched(share)) continue;
    awaited = awaited || !gone;
    awaited_worker = awaited_worker || (!gone && (share.quota > 0 || share.taken > 0));
    absent.push_back(absentee(agent));
  }
  // Where the agents that are here cannot run it at all, one that has been offline all along is not worth the wait.
  if (can_run || pools_.awaits_pool() || (any_benched ? awaited_worker : awaited || spec_.queue)) return;

  const int64_t unissued = spec_.runs - journal_.record().issued[variant];
  const std::set<RunNumber>& waiting = ledger_.waiting_for(nullptr);
  if (unissued <= 0 && waiting.empty()) return;
  const auto has_started = [&](RunNumber number) {
    return ledger_.run(number).variant == variant && ledger_.run(number).attempts > 0;
  };
  // A few errors say all there is to say about a test that cannot be run.
  if (any_benched && (ledger_.tally().uncounted() > 0 || std::any_of(waiting.begin(), waiting.end(), has_started))) {
    ledger_.close_waiting(nullptr, variant, true, now);
  } else {
    const std::string reason = absent.empty() ? "no agent is left that can run it"
                                              : fmt::format("no agent came within {}; offline: {}",
                                                            format_duration(spec_.agent_wait), list_some(absent, 5));
    write_off(variant, unissued, nullptr, reason, now);
  }
  GrindRecord& record = journal_.change_record();
  record.issued[variant] = spec_.runs;
  record.shares_dealt = true;
}

std::string Absences::why_waiting() const {
  const Seats& seats = roster_.seats();
  const bool anyone_present = roster_.present().agents > 0;
  const bool shares_dealt = journal_.record().shares_dealt;
  const auto is_at_work = [](const auto& entry) {
    return entry.second.agent->online && !entry.second.runs->held.empty();
  };
  if (ledger_.held_rounds() > 0 && (anyone_present || std::any_of(seats.begin(), seats.end(), is_at_work))) return "";
  Strings offline;
  Strings busy;
  Strings resting;
  bool offline_has_share = false;
  for (const auto& [id, seat] : seats) {
    const Agent& agent = *seat.agent;
    const bool has_share = !seat.runs->waiting.empty() || std::any_of(seat.shares.begin(), seat.shares.end(), owed);
    bool could_help = false;
    for (int variant = 0; variant < journal_.variants(); ++variant) {
      const bool has_work = ledger_.remaining(variant) > 0 || !ledger_.open_runs().empty() || !shares_dealt;
      could_help = could_help || (has_work && roster_.can_run(seat, variant));
    }
    offline_has_share = offline_has_share || (has_share && !agent.online);
    const bool needed = seat.matches && (has_share || (could_help && (!spec_.each || !shares_dealt)));
    if (needed && !agent.online && !agent.is_pooled()) offline.push_back(agent.machine.name);
    if (needed && agent.online)
      agent.is_resting() ? resting.push_back(absentee(agent)) : busy.push_back(agent.machine.name);
  }
  const auto are = [](const Strings& names) { return list_some(names, 3) + (names.size() == 1 ? " is" : " are"); };
  if (pools_.awaits_pool() && busy.empty() && !offline_has_share) return pools_.why_waiting();
  if (!resting.empty() && busy.empty() && !offline_has_share) return are(resting) + " taking no runs";
  if (!offline.empty() && (busy.empty() || offline_has_share)) {
    return are(offline) + " offline" + (spec_.queue ? "" : "; waiting up to " + format_duration(spec_.agent_wait));
  }
  if (!busy.empty()) return are(busy) + " busy with other grinds";
  if (anyone_present) return "no matching agent has Valgrind yet";
  if (roster_.has_unable_agents()) return "no matching agent is new enough yet";
  return spec_.on.empty() ? "no agent has joined yet" : "no agent matches " + spec_.on + " yet";
}

}  // namespace grinder
