#include "coordinator/scheduling/agent.hpp"

#include <algorithm>
#include <array>

namespace grinder {

std::string_view name_of(AgentState state) {
  constexpr std::array<std::string_view, 4> names = {"online", "draining", "benched", "offline"};
  return names[static_cast<size_t>(state)];
}

void Probe::put_off(Seconds lease, Seconds now) {
  wait = std::clamp(2 * wait, lease, 10 * lease);
  due = now + wait;
}

AgentState Agent::state() const {
  if (!online) return AgentState::offline;
  if (draining || pause.kind == Pause::Kind::retiring) return AgentState::draining;
  return is_available() ? AgentState::online : AgentState::benched;
}

std::string Agent::reason() const {
  if (!online || is_available()) return "";
  if (draining) return "it was told to drain";
  return is_resting() ? pause.reason : "errors that other agents do not have: " + last_error;
}

}  // namespace grinder
