#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "coordinator/api/auth.hpp"
#include "coordinator/service/state_thread.hpp"
#include "schema/wire/http.hpp"

namespace grinder {

// The agents' WebSockets, by number, so that the state thread never touches one.
class AgentSockets final : public AgentTransport {
 public:
  // What agents say of their environments is hashed with `key`, so that a copy of the database cannot be used to guess
  // it.
  AgentSockets(const Authenticator& authenticator, std::string key)
      : authenticator_(authenticator), key_(std::move(key)) {}

  // For one new connection. Its messages are parsed on the socket thread and posted to `state`.
  wire::SocketEvents events_for(StateThread& state, const Caller& caller);
  void send(ConnectionId connection, std::string message) override;
  void close(ConnectionId connection) override;
  // Those that were opened with this token.
  std::vector<ConnectionId> connections_of(const std::string& token);
  // Sockets must go before their event loop does.
  void release_all();

 private:
  struct Open {
    std::shared_ptr<wire::Socket> socket;
    Caller caller;
  };

  std::shared_ptr<wire::Socket> find(ConnectionId connection);
  // Throws BadInput.
  AgentMessage checked_message(const std::string& text, const Caller& caller) const;

  const Authenticator& authenticator_;
  std::string key_;
  std::mutex mutex_;
  std::map<ConnectionId, Open> sockets_;
  ConnectionId last_ = 0;
};

}  // namespace grinder
