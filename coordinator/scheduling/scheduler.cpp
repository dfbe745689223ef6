#include "coordinator/scheduling/scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "schema/base/error.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

// After a restart, agents get this long to find their way back before they count as absent.
constexpr Seconds reconnect_grace = 10;

}  // namespace

// No agent's name can hold a control character, so this clashes with none.
AgentId private_agent_id(const std::string& key) {
  return "\t" + key;
}

AgentId agent_id(const Hello& hello) {
  return hello.private_key.empty() ? hello.machine.name : private_agent_id(hello.private_key);
}

Scheduler::Scheduler(SavedState saved, StrategyMaker make_strategy, Seconds lease, Now now)
    : make_strategy_(std::move(make_strategy)), lease_(lease), last_grind_(saved.last_grind) {
  for (const AgentRecord& record : saved.agents) {
    Agent& agent = agents_[record.id];
    static_cast<AgentRecord&>(agent) = record;
    agent.absent_since = now.steady + reconnect_grace;
  }
  for (SavedGrind& grind : saved.grinds) open_ledger(std::move(grind), now);
}

Ledger& Scheduler::open_ledger(SavedGrind saved, Now now) {
  const GrindId id = saved.record.id;
  ids_by_key_[saved.record.key] = id;
  Ledger& ledger =
      *(ledgers_[id] = std::make_unique<Ledger>(std::move(saved), make_strategy_, agents_, now, effects_.changes));
  for (auto& [name, agent] : agents_) seat(agent, ledger, now);
  touched_.insert(id);
  return ledger;
}

void Scheduler::seat(Agent& agent, Ledger& ledger, Now now) {
  if (!ledger.admit(agent, now)) return;
  touched_.insert(ledger.record().id);
  if (agent.grinds.contains(ledger.record().id)) return;
  // A newcomer starts level with its equals. Otherwise it would have the agent to itself until it caught up.
  std::optional<Seconds> least;
  for (const GrindId id : agent.grinds) {
    Ledger& other = *ledgers_.at(id);
    if (other.spec().priority != ledger.spec().priority) continue;
    Seat& rival = other.seat_of(agent);
    rival.charge_until(now.steady);
    least = std::min(rival.used, least.value_or(rival.used));
  }
  ledger.seat_of(agent).used = least.value_or(0);
  agent.grinds.insert(ledger.record().id);
}

Ledger* Scheduler::ledger_with_key(GrindKey key) {
  const auto found = ids_by_key_.find(key);
  return found == ids_by_key_.end() ? nullptr : ledgers_.at(found->second).get();
}

std::vector<AgentStatus> Scheduler::matching(const LabelExpression& placement, const AgentId& owner) const {
  std::vector<AgentStatus> found;
  for (const auto& [id, agent] : agents_) {
    if (agent.serves(owner) && placement.matches(agent.machine))
      found.push_back({agent.machine, agent.slots, 0, agent.online});
  }
  return found;
}

void Scheduler::check_placement(const Spec& spec, const AgentId& owner) const {
  if (!owner.empty() && !agents_.contains(owner)) throw Unplaceable("the local agent is not connected");
  const std::vector<AgentStatus> candidates = matching(spec.placement, owner);
  const int64_t matches = std::ssize(candidates);
  const bool may_wait = spec.queue && owner.empty();
  for (const Variant& variant : spec.variants) {
    const auto has_tool = [&](const AgentStatus& agent) { return variant.can_run_on(agent.machine); };
    if (matches == 0 || may_wait || std::any_of(candidates.begin(), candidates.end(), has_tool)) continue;
    throw Unplaceable(fmt::format("variant {} needs valgrind for {}, and {} it in its PATH", variant.name, variant.tool,
                                  owner.empty() ? "no matching agent has" : "this machine does not have"));
  }
  if (spec.each && matches * spec.runs * static_cast<int64_t>(spec.variants.size()) > max_runs) {
    throw BadInput("runs", fmt::format("the limit is {} runs on all agents together", with_commas(max_runs)));
  }
  if (matches > 0 || may_wait) return;

  std::set<std::string> labels;
  Strings names;
  for (const auto& [machine, slots, running, online] : matching({}, owner)) {
    names.push_back(machine.name);
    for (const Strings* list : {&machine.labels, &machine.aliases}) {
      for (const std::string& label : *list) labels.insert(quote_label(label));
    }
  }
  if (names.empty()) throw Unplaceable("no agent has joined yet. Start grinder-agent, or use --queue to wait for one");
  throw Unplaceable(fmt::format("no agent matches {}. Labels: {}. Agents: {}{}", spec.on,
                                labels.empty() ? "none" : list_some({labels.begin(), labels.end()}, 100),
                                list_some(names, 30), owner.empty() ? ". Use --queue to wait for one" : ""));
}

GrindId Scheduler::submit(NewGrind grind, GrindKey key, const AgentId& owner, Now now) {
  check_placement(grind.spec, owner);
  grind.id = ++last_grind_;
  grind.created_at = now.wall;
  const int64_t planned = grind.spec.runs * static_cast<int64_t>(grind.spec.variants.size());
  const Ledger& ledger =
      open_ledger({{.id = grind.id, .key = key, .owner = owner, .planned = planned}, grind.spec}, now);
  effects_.changes.grinds[grind.id] = ledger.record();
  for (const std::string& text : grind.warnings) effects_.changes.warnings[{grind.id, "note " + text}] = text;
  effects_.changes.new_grinds.push_back(std::move(grind));
  return last_grind_;
}

void Scheduler::send_stop(const Ledger& ledger) {
  for (const auto& [id, seat] : ledger.seats()) {
    if (seat.held.empty() || !seat.agent->online) continue;
    effects_.messages.emplace_back(id, Stop{ledger.record().key, ledger.record().cancelling, false});
  }
}

void Scheduler::cancel(GrindId id, Now now) {
  const auto found = ledgers_.find(id);
  if (found == ledgers_.end() || found->second->record().cancelling) return;
  found->second->cancel(now);
  send_stop(*found->second);
  touched_.insert(id);
}

void Scheduler::cancel_local_grinds(Now now) {
  for (const auto& [id, ledger] : ledgers_) {
    if (!ledger->record().owner.empty()) cancel(id, now);
  }
}

std::optional<std::string> Scheduler::objection_to(const Hello& hello) const {
  const auto known = agents_.find(agent_id(hello));
  if (known == agents_.end() || !known->second.online || known->second.session == hello.session) return std::nullopt;
  return fmt::format("another agent named {} is connected; give this one its own --name", hello.machine.name);
}

void Scheduler::on_hello(const Hello& hello, Now now) {
  const AgentId id = agent_id(hello);
  Agent& agent = agents_[id];
  const bool restarted = agent.session != hello.session;
  static_cast<AgentRecord&>(agent) = {id,          hello.machine, id_of(hello.machine),
                                      hello.slots, hello.session, !hello.private_key.empty()};
  agent.online = agent.connected = true;
  agent.knows_spec.clear();
  effects_.changes.machines[agent.machine_id] = agent.machine;
  effects_.changes.agents[id] = agent;

  // What was meant for an earlier connection must not reach this one.
  receipts_.erase(id);
  std::erase_if(effects_.messages, [&](const auto& message) { return message.first == id; });
  effects_.messages.emplace_back(id, Welcome{});

  const std::set<Ticket> held(hello.held.begin(), hello.held.end());
  for (const auto& [grind, ledger] : ledgers_) {
    seat(agent, *ledger, now);
    if (agent.grinds.contains(grind)) ledger->reconcile(agent, held, restarted, now);
  }
  for (auto ticket = held.begin(); ticket != held.end(); ticket = held.lower_bound({ticket->grind + 1, 0, 0})) {
    const Ledger* ledger = ledger_with_key(ticket->grind);
    if (ledger == nullptr) {
      effects_.messages.emplace_back(id, Stop{ticket->grind, false, true});
    } else if (ledger->stopping()) {
      effects_.messages.emplace_back(id, Stop{ticket->grind, ledger->record().cancelling, false});
    }
  }
}

void Scheduler::on_reports(const AgentId& id, Reports reports, Now now) {
  const Agent& agent = agents_.at(id);
  Receipt& receipt = receipts_[id];
  receipt.sequence = reports.sequence;
  for (AttemptReport& report : reports.items) {
    if (Ledger* ledger = ledger_with_key(report.ticket.grind)) {
      touched_.insert(ledger->record().id);
      receipt.grinds.insert(ledger->record().id);
      if (ledger->accept(agent, report, now)) continue;
    }
    if (!report.result || !is_counted(report.result->judgement.outcome)) continue;
    effects_.changes.attempts.push_back(
        {report.ticket, AttemptKind::late, agent.machine_id, now.wall, std::move(*report.result)});
  }
}

void Scheduler::on_disconnect(const AgentId& id, Now now) {
  Agent& agent = agents_.at(id);
  agent.connected = false;
  if (!std::exchange(agent.online, false)) return;
  agent.absent_since = now.steady;
  touched_.insert(agent.grinds.begin(), agent.grinds.end());
}

void Scheduler::on_goodbye(const AgentId& id, Now now) {
  on_disconnect(id, now);
  Agent& agent = agents_.at(id);
  agent.connected = true;
  if (agent.is_private) agent.absent_since -= lease_;
}

// A private agent that stays away means that its command has died.
void Scheduler::retire_private_agents(Now now) {
  std::erase_if(agents_, [&](const auto& entry) {
    const Agent& agent = entry.second;
    if (!agent.is_private || agent.connected || now.steady - agent.absent_since < std::min(lease_, reconnect_grace))
      return false;
    for (const GrindId id : agent.grinds) cancel(id, now);
    if (agent.grinds.empty()) effects_.changes.agents[agent.id] = std::nullopt;
    return agent.grinds.empty();
  });
}

Effects Scheduler::advance(Now now) {
  retire_private_agents(now);
  if (now.steady >= next_full_review_) {
    next_full_review_ = now.steady + tick / 2;
    for (const auto& [id, ledger] : ledgers_) touched_.insert(id);
  }
  for (const GrindId id : touched_) {
    Ledger& ledger = *ledgers_.at(id);
    const bool was_stopping = ledger.stopping();
    ledger.review(lease_, now);
    if (!was_stopping && ledger.stopping()) send_stop(ledger);
  }
  dispatch(now);
  for (const GrindId id : std::exchange(touched_, {})) {
    ledgers_.at(id)->conclude(now);
    if (ledgers_.at(id)->ended()) close_ledger(id);
  }
  acknowledge();
  return std::exchange(effects_, {});
}

void Scheduler::close_ledger(GrindId id) {
  const Ledger& ledger = *ledgers_.at(id);
  for (const auto& [name, seat] : ledger.seats()) {
    Agent& agent = agents_.at(name);
    agent.grinds.erase(id);
    agent.knows_spec.erase(id);
    if (agent.online) effects_.messages.emplace_back(name, Stop{ledger.record().key, ledger.record().cancelling, true});
  }
  ids_by_key_.erase(ledger.record().key);
  ledgers_.erase(id);
  effects_.ended.push_back(id);
}

// This comes last, so that an agent which paused at a stop rule hears of the stop before it is let go.
void Scheduler::acknowledge() {
  for (const auto& [agent, receipt] : std::exchange(receipts_, {})) {
    Ack ack{receipt.sequence, {}};
    for (const GrindId id : receipt.grinds) {
      if (is_active(id) && ledgers_.at(id)->spec().stop.any()) ack.budgets.push_back(ledgers_.at(id)->budget());
    }
    effects_.messages.emplace_back(agent, std::move(ack));
  }
}

std::vector<AgentStatus> Scheduler::agents() const {
  std::vector<AgentStatus> all;
  for (const auto& [id, agent] : agents_) {
    if (agent.is_private) continue;
    int running = 0;
    for (const GrindId grind : agent.grinds) running += ledgers_.at(grind)->running_on(agent);
    all.push_back({agent.machine, agent.slots, agent.online ? std::min(running, agent.slots) : 0, agent.online});
  }
  return all;
}

}  // namespace grinder
