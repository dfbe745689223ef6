#include "coordinator/api/agent_sockets.hpp"

#include "schema/base/error.hpp"

namespace grinder {

wire::SocketEvents AgentSockets::events_for(StateThread& state) {
  const ConnectionId id = ++last_;
  const auto on_open = [this, id](std::shared_ptr<wire::Socket> socket) {
    const std::lock_guard lock(mutex_);
    sockets_[id] = std::move(socket);
  };
  const auto on_message = [&state, id](const std::string& text) {
    try {
      state.post([id, message = parse_agent_message(text)](Service& service) mutable {
        service.on_message(id, std::move(message));
      });
    } catch (const BadInput& error) {
      state.post([id, reason = std::string(error.what())](Service& service) { service.refuse(id, reason, true); });
    }
  };
  const auto on_close = [this, &state, id](const std::string& /*reason*/, int /*status*/) {
    state.post([id](Service& service) { service.on_close(id); });
    const std::lock_guard lock(mutex_);
    sockets_.erase(id);
  };
  return {on_open, on_message, on_close, max_message_bytes};
}

std::shared_ptr<wire::Socket> AgentSockets::find(ConnectionId connection) {
  const std::lock_guard lock(mutex_);
  return sockets_.contains(connection) ? sockets_.at(connection) : nullptr;
}

void AgentSockets::send(ConnectionId connection, std::string message) {
  if (const auto socket = find(connection)) socket->send(std::move(message));
}

void AgentSockets::close(ConnectionId connection) {
  if (const auto socket = find(connection)) socket->close();
}

void AgentSockets::release_all() {
  const std::lock_guard lock(mutex_);
  sockets_.clear();
}

}  // namespace grinder
