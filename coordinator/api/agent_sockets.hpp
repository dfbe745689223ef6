#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "coordinator/service/state_thread.hpp"
#include "schema/wire/http.hpp"

namespace grinder {

// The agents' WebSockets, by number, so that the state thread never touches one.
class AgentSockets final : public AgentTransport {
 public:
  // For one new connection. Its messages are parsed on the socket thread and posted to `state`.
  wire::SocketEvents events_for(StateThread& state);

  void send(ConnectionId connection, std::string message) override;
  void close(ConnectionId connection) override;
  // Sockets must go before their event loop does.
  void release_all();

 private:
  std::shared_ptr<wire::Socket> find(ConnectionId connection);

  std::mutex mutex_;
  std::map<ConnectionId, std::shared_ptr<wire::Socket>> sockets_;
  ConnectionId last_ = 0;
};

}  // namespace grinder
