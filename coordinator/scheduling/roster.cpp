#include "coordinator/scheduling/roster.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "schema/model/agent_spec.hpp"

namespace grinder {

std::string unable_agents_text(const std::map<std::string, Strings>& lacking) {
  if (lacking.empty()) return "";
  Strings names;
  std::set<std::string> abilities;
  for (const auto& [name, own] : lacking) {
    names.push_back(name);
    abilities.insert(own.begin(), own.end());
  }
  return "these agents get no runs, since their grinder-agent is too old for " +
         join({abilities.begin(), abilities.end()}, ", ") + ": " + list_some(names, 20);
}

Roster::Roster(Journal& journal, const StrategyFeed& strategy, const std::map<ShareKey, Share>& shares,
               const std::map<AgentId, Agent>& agents, Now now)
    : journal_(journal),
      strategy_(strategy),
      needed_abilities_(abilities_needed(journal.spec())),
      owed_(journal.variants()),
      opened_at_(now.steady) {
  for (const auto& [key, share] : shares) {
    const auto& [grind, agent, variant] = key;
    add_seat(agents.at(agent)).shares[variant] = share;
    owed_[variant] += owed(share);
  }
}

Seat& Roster::add_seat(const Agent& agent) {
  Seat& seat = seats_[agent.id];
  if (seat.agent != nullptr) return seat;
  seat.agent = &agent;
  seat.shares.resize(journal_.variants());
  seat.paces.resize(journal_.variants());
  return seat;
}

Seat* Roster::admit(const Agent& agent) {
  const bool is_wanted = agent.is_wanted_by(spec_, journal_.record().owner);
  const Strings lacking = is_wanted ? abilities_lacking(needed_abilities_, agent.machine) : Strings();
  if (unable_.erase(agent.machine.name) > 0 || !lacking.empty()) unable_changed_ = true;
  if (!lacking.empty()) unable_[agent.machine.name] = lacking;

  const bool matches = is_wanted && lacking.empty();
  if (!matches && !seats_.contains(agent.id)) return nullptr;
  Seat& seat = add_seat(agent);
  seat.matches = matches;
  return &seat;
}

void Roster::warn_of_unable_agents() {
  if (std::exchange(unable_changed_, false)) journal_.warn("abilities", unable_agents_text(unable_));
}

bool Roster::can_run(const Seat& seat, int variant) const {
  const Machine& machine = seat.agent->machine;
  return seat.matches && spec_.variants[variant].finds_its_tool_on(machine) && strategy_.wants(machine.name);
}

bool Roster::takes_runs_of(const Seat& seat, int variant) const {
  const Share& share = seat.shares[variant];
  return can_run(seat, variant) && !is_benched(share) && (!spec_.each || share.quota > 0);
}

int Roster::width(const Seat& seat) const {
  int widest = 1;
  for (const Variant& variant : spec_.variants) widest = std::max(widest, variant.parallel.value_or(max_slots));
  return std::min(widest, seat.agent->slots);
}

void Roster::count_present() {
  present_ = {};
  for (const auto& [id, seat] : seats_) {
    if (!seat.agent->will_take_runs() || !seat.matches) continue;
    ++present_.agents;
    present_.slots += width(seat);
    present_.available_agents += seat.agent->is_available() ? 1 : 0;
  }
}

Seconds Roster::absence(const Seat& seat, Now now) const {
  return seat.agent->online ? -1 : now.steady - std::max(seat.agent->absent_since, opened_at_);
}

bool Roster::is_gone(const Seat& seat, int variant, Now now) const {
  const Agent& agent = *seat.agent;
  if (!can_run(seat, variant)) return true;
  // An agent from a pool never comes back.
  if (!agent.online) return absence(seat, now) >= (agent.is_pooled() ? 0 : spec_.agent_wait);
  return !agent.will_take_runs() && now.steady - std::max(agent.resting_since, opened_at_) >= spec_.agent_wait;
}

void Roster::set_share(Seat& seat, int variant, const Share& share) {
  owed_[variant] += owed(share) - owed(seat.shares[variant]);
  seat.shares[variant] = share;
  journal_.save_share(seat, variant);
}

void Roster::add_taken(Seat& seat, int variant, int64_t count) {
  Share share = seat.shares[variant];
  share.taken += count;
  set_share(seat, variant, share);
}

}  // namespace grinder
