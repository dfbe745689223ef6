#include "coordinator/scheduling/scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace grinder {
namespace {

// After a restart, agents get this long to find their way back before they count as absent.
constexpr Seconds reconnect_grace = 10;
// Each is remembered, so an agent that kept changing its name would otherwise fill the memory.
constexpr size_t max_agents = 20'000;

}  // namespace

// No agent's name can hold a control character, so this clashes with none.
AgentId private_agent_id(const std::string& key) {
  return "\t" + key;
}

AgentId agent_id(const Hello& hello, const Credential& credential) {
  if (!credential.pool.empty()) return hello.machine.name + "\t" + credential.token;
  return hello.private_key.empty() ? hello.machine.name : private_agent_id(hello.private_key);
}

Scheduler::Scheduler(SavedState saved, StrategyMaker make_strategy, Seconds lease, Now now, PoolOffers pools)
    : make_strategy_(std::move(make_strategy)), lease_(lease), last_grind_(saved.last_grind), pools_(std::move(pools)) {
  for (const AgentRecord& record : saved.agents) {
    Agent& agent = agents_[record.id];
    static_cast<AgentRecord&>(agent) = record;
    agent.absent_since = now.steady + reconnect_grace;
    if (!agent.departure) agent.departure = {now.wall, "it has not come back since the coordinator was restarted"};
  }
  ids_by_key_ = std::move(saved.cancelled);
  for (SavedGrind& grind : saved.grinds) {
    if (grind.spec.fetching) {
      hold_while_fetching(grind.record);
    } else {
      activate(std::move(grind), now);
    }
  }
}

ActiveGrind& Scheduler::activate(SavedGrind saved, Now now) {
  const GrindId id = saved.record.id;
  ids_by_key_[saved.record.key] = id;
  ActiveGrind& active =
      *(grinds_[id] = std::make_unique<ActiveGrind>(std::move(saved), make_strategy_, agents_, now, effects_.changes));
  for (const auto& [name, pool] : pools_) active.pools().offer(name, pool);
  for (auto& [name, agent] : agents_) seat(agent, active, now);
  touched_.insert(id);
  return active;
}

bool Scheduler::seat(Agent& agent, ActiveGrind& active, Now now) {
  const bool had_unable = active.roster().has_unable_agents();
  const bool has_seat = active.admit(agent);
  // An agent without a seat may still change the warning about abilities.
  if (has_seat || had_unable || active.roster().has_unable_agents()) touched_.insert(active.record().id);
  if (!has_seat || std::exchange(active.seat_of(agent).is_queued, true)) return has_seat;
  agent.queue.join(active, active.seat_of(agent), now.steady);
  agent.grinds.push_back(active.record().id);
  // It may well be able to run this one.
  agent.probe.due = now.steady;
  return true;
}

ActiveGrind* Scheduler::grind_with_key(GrindKey key) {
  const auto found = ids_by_key_.find(key);
  return found == ids_by_key_.end() || !is_active(found->second) ? nullptr : grinds_.at(found->second).get();
}

GrindId Scheduler::submit(NewGrind grind, GrindKey key, const AgentId& owner, Now now) {
  check_placement(grind.spec, owner);
  grind.id = ++last_grind_;
  grind.created_at = now.wall;
  const int64_t planned = grind.spec.runs * static_cast<int64_t>(grind.spec.variants.size());
  const GrindRecord record{.id = grind.id, .key = key, .owner = owner, .planned = planned};
  effects_.changes.grinds[grind.id] =
      grind.spec.fetching ? hold_while_fetching(record) : activate({record, grind.spec}, now).record();
  for (const std::string& text : grind.warnings) effects_.changes.warnings[{grind.id, "note " + text}] = text;
  effects_.changes.new_grinds.push_back(std::move(grind));
  return last_grind_;
}

void Scheduler::send_stop(const ActiveGrind& active) {
  for (const auto& [id, seat] : active.roster().seats()) {
    if (seat.runs->held.empty() || !seat.agent->online) continue;
    effects_.messages.emplace_back(id, Stop{active.record().key, active.record().cancelling, false});
  }
}

void Scheduler::cancel(GrindId id, Now now) {
  end_unfetched(id, GrindState::cancelled, now);
  const auto found = grinds_.find(id);
  if (found == grinds_.end() || found->second->record().cancelling) return;
  found->second->cancel(now);
  send_stop(*found->second);
  touched_.insert(id);
}

void Scheduler::cancel_local_grinds(Now now) {
  for (const auto& [id, active] : grinds_) {
    if (!active->record().owner.empty()) cancel(id, now);
  }
}

std::optional<std::string> Scheduler::objection_to(const Hello& hello, const Credential& credential) const {
  const auto known = agents_.find(agent_id(hello, credential));
  if (known == agents_.end() && agents_.size() >= max_agents) return "the limit is " + count_of(max_agents, "agent");
  if (known == agents_.end() || !known->second.online || known->second.session == hello.session) return std::nullopt;
  return fmt::format("another agent named {} is connected; give this one its own --name", hello.machine.name);
}

void Scheduler::on_hello(const Hello& hello, const Credential& credential, Now now) {
  const AgentId id = agent_id(hello, credential);
  Agent& agent = agents_[id];
  const bool restarted = agent.session != hello.session;
  static_cast<AgentRecord&>(agent) = {id,          hello.machine, id_of(hello.machine),
                                      hello.slots, hello.session, !hello.private_key.empty() && credential.pool.empty(),
                                      credential,  agent.draining};
  if (!agent.online) agent.resting_since = now.steady;
  agent.pause = hello.pause;
  if (restarted) agent.cannot_run.clear();
  agent.online = agent.connected = true;
  effects_.changes.machines[agent.machine_id] = agent.machine;
  effects_.changes.agents[id] = agent;

  // What was meant for an earlier connection must not reach this one.
  receipts_.erase(id);
  std::erase_if(effects_.messages, [&](const auto& message) { return message.first == id; });
  effects_.messages.emplace_back(id, Welcome{});

  const std::set<Ticket> held(hello.held.begin(), hello.held.end());
  for (const auto& [grind, active] : grinds_) {
    if (!seat(agent, *active, now)) continue;
    active->seat_of(agent).knows_spec = false;
    active->retries().reconcile(agent, held, restarted, now);
    agent.queue.note_holding({active.get(), &active->seat_of(agent)});
    // Whoever restarted it may have mended it.
    if (restarted) active->health().reinstate(active->seat_of(agent));
  }
  for (auto ticket = held.begin(); ticket != held.end(); ticket = held.lower_bound({ticket->grind + 1, 0, 0})) {
    const ActiveGrind* active = grind_with_key(ticket->grind);
    if (active == nullptr) {
      effects_.messages.emplace_back(id, Stop{ticket->grind, ids_by_key_.contains(ticket->grind), true});
    } else if (active->stopping() || agent.draining) {
      effects_.messages.emplace_back(id, Stop{ticket->grind, active->record().cancelling, false});
    }
  }
}

void Scheduler::begin_rest(Agent& agent, Now now) {
  if (!agent.is_resting() || agent.is_only_busy()) agent.resting_since = now.steady;
  touched_.insert(agent.grinds.begin(), agent.grinds.end());
}

void Scheduler::on_pause(const AgentId& id, const Pause& pause, Now now) {
  Agent& agent = agents_.at(id);
  begin_rest(agent, now);
  agent.pause = pause;
}

bool Scheduler::set_draining(const std::string& name, bool draining, Now now) {
  bool found = false;
  for (auto& [id, agent] : agents_) {
    if (agent.is_private || agent.machine.name != name) continue;
    found = true;
    begin_rest(agent, now);
    agent.draining = draining;
    effects_.changes.agents[id] = agent;
    if (!draining) agent.cannot_run.clear();
    for (const GrindId grind : agent.grinds) {
      ActiveGrind& active = *grinds_.at(grind);
      if (!draining) active.health().reinstate(active.seat_of(agent));
      if (draining && !active.seat_of(agent).runs->held.empty())
        effects_.messages.emplace_back(id, Stop{active.record().key, false, false});
    }
  }
  return found;
}

void Scheduler::set_pool_report(const std::string& pool, int64_t jobs, const std::string& problem) {
  pools_.at(pool).jobs = jobs;
  pools_.at(pool).problem = problem;
}

void Scheduler::note_faults(ActiveGrind& active, Now now) {
  for (const Seat* seat : active.health().seats_at_fault()) {
    Agent& agent = agents_.at(seat->agent->id);
    // One that is giving results in another grind is not broken.
    if (agent.worked_at >= seat->trouble->erred_at || !agent.cannot_run.insert(active.spec().name).second) continue;
    agent.last_error = seat->trouble->error;
    agent.probe.put_off(lease_, now.steady);
  }
}

void Scheduler::on_reports(const AgentId& id, Reports reports, Now now) {
  Agent& agent = agents_.at(id);
  Receipt& receipt = receipts_[id];
  receipt.sequence = reports.sequence;
  ActiveGrind* active = nullptr;
  for (AttemptReport& report : reports.items) {
    if (report.result && is_counted(report.result->judgement.outcome)) {
      agent.cannot_run.clear();
      agent.probe = {};
      agent.worked_at = now.steady;
    }
    if (active == nullptr || active->record().key != report.ticket.grind) {
      active = grind_with_key(report.ticket.grind);
      if (active != nullptr) {
        touched_.insert(active->record().id);
        receipt.grinds.insert(active->record().id);
      }
    }
    if (active != nullptr &&
        (active->retries().accept(agent, report, now) || active->retries().was_given_to_another(agent, report.ticket)))
      continue;
    if (report.ticket.serial < 1 || !report.result || !is_counted(report.result->judgement.outcome)) continue;
    effects_.changes.attempts.push_back(
        {report.ticket, AttemptKind::late, agent.machine_id, now.wall, std::move(*report.result)});
  }
}

void Scheduler::on_disconnect(const AgentId& id, const std::string& reason, Now now) {
  Agent& agent = agents_.at(id);
  agent.connected = false;
  if (!std::exchange(agent.online, false)) return;
  agent.absent_since = now.steady;
  agent.departure = {now.wall, reason};
  // The others are not listed once they have left.
  if (!agent.is_private && !agent.is_pooled()) effects_.changes.agents[id] = agent;
  touched_.insert(agent.grinds.begin(), agent.grinds.end());
}

void Scheduler::on_goodbye(const AgentId& id, Now now) {
  on_disconnect(id, "its grinder-agent was stopped", now);
  Agent& agent = agents_.at(id);
  agent.connected = true;
  if (agent.is_private) agent.absent_since -= lease_;
}

// A private agent that stays away means that its command has died.
void Scheduler::forget_departed_agents(Now now) {
  std::erase_if(agents_, [&](const auto& entry) {
    const Agent& agent = entry.second;
    if ((!agent.is_private && !agent.is_pooled()) || agent.connected ||
        now.steady - agent.absent_since < std::min(lease_, reconnect_grace))
      return false;
    for (const GrindId id : agent.grinds) {
      if (agent.is_private) cancel(id, now);
    }
    if (agent.grinds.empty()) effects_.changes.agents[agent.id] = std::nullopt;
    return agent.grinds.empty();
  });
}

// A review looks at each of a grind's seats. With very many, the grinds take turns, and what only time decides can be
// twenty ticks late.
void Scheduler::touch_next_in_turn() {
  constexpr size_t seats_at_once = 10'000;
  constexpr size_t seats_worth_of_a_grind = 50;
  auto next = grinds_.upper_bound(last_reviewed_);
  size_t seats = 0;
  for (size_t count = 0; count < grinds_.size() && (seats < seats_at_once || 20 * count < grinds_.size());
       ++count, ++next) {
    if (next == grinds_.end()) next = grinds_.begin();
    touched_.insert(last_reviewed_ = next->first);
    seats += seats_worth_of_a_grind + next->second->roster().seats().size();
  }
}

Effects Scheduler::advance(Now now) {
  forget_departed_agents(now);
  if (now.steady >= next_full_review_) {
    next_full_review_ = now.steady + tick / 2;
    touch_next_in_turn();
  }
  for (const GrindId id : touched_) {
    ActiveGrind& active = *grinds_.at(id);
    const bool was_stopping = active.stopping();
    note_faults(active, now);
    active.review(lease_, now);
    if (!was_stopping && active.stopping()) send_stop(active);
  }
  dispatch(now);
  for (const GrindId id : std::exchange(touched_, {})) {
    ActiveGrind& active = *grinds_.at(id);
    active.conclude(now);
    if (active.ended()) retire(id);
  }
  acknowledge();
  return std::exchange(effects_, {});
}

void Scheduler::retire(GrindId id) {
  ActiveGrind& active = *grinds_.at(id);
  for (const auto& [name, seat] : active.roster().seats()) {
    Agent& agent = agents_.at(name);
    std::erase(agent.grinds, id);
    agent.queue.leave({&active, &active.seat_of(agent)});
    if (agent.online) effects_.messages.emplace_back(name, Stop{active.record().key, active.record().cancelling, true});
  }
  // A cancelled grind's key stays known, so that an agent that was away is told to kill its runs when it returns.
  if (!active.record().cancelling) ids_by_key_.erase(active.record().key);
  grinds_.erase(id);
  effects_.ended.push_back(id);
}

// This comes last, so that an agent which paused at a stop rule hears of the stop before it is let go.
void Scheduler::acknowledge() {
  for (const auto& [agent, receipt] : std::exchange(receipts_, {})) {
    Ack ack{receipt.sequence, {}};
    for (const GrindId id : receipt.grinds) {
      if (is_active(id) && grinds_.at(id)->spec().stop.any()) ack.budgets.push_back(grinds_.at(id)->budget());
    }
    effects_.messages.emplace_back(agent, std::move(ack));
  }
}

}  // namespace grinder
