#include "coordinator/api/agent_sockets.hpp"

#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"

#include <atomic>

namespace grinder {

namespace {

constexpr const char* token_ended = "its token has expired or been revoked";

// A connection's messages that wait for the state thread. An agent that keeps to the protocol sends a fraction of this
// before it waits for an acknowledgement.
struct Inbox {
  static constexpr size_t limit = 2 * max_message_bytes;
  static constexpr size_t bytes_per_message = 1024;
  std::atomic<size_t> bytes = 0;
  bool refused = false;
};

}  // namespace

AgentMessage AgentSockets::checked_message(const std::string& text, const Caller& caller) const {
  AgentMessage message = parse_agent_message(text);
  if (!authenticator_.still_works(caller, wall_now())) throw BadInput("", token_ended);
  if (auto* hello = std::get_if<Hello>(&message)) {
    // A local command's agent has its machine's name, and serves that command alone.
    const bool is_local = !hello->private_key.empty() && caller.name == "agent";
    const std::string objection = is_local ? "" : authenticator_.objection_to(caller, hello->machine, wall_now());
    if (!objection.empty()) throw BadInput("", objection);
    for (auto& [name, hash] : hello->machine.environment) hash = hmac_hex(key_, hash).substr(0, 8);
  }
  if (auto* reports = std::get_if<Reports>(&message)) {
    for (AttemptReport& report : reports->items) {
      if (!report.result || report.result->judgement.cases.empty()) continue;
      report.result->sheet =
          std::make_shared<const CaseSheet>(sheet_of(std::exchange(report.result->judgement.cases, {})));
    }
  }
  return message;
}

wire::SocketEvents AgentSockets::events_for(StateThread& state, const Caller& caller) {
  const ConnectionId id = ++last_;
  const auto on_open = [this, id, caller](std::shared_ptr<wire::Socket> socket) {
    const std::lock_guard lock(mutex_);
    sockets_[id] = {std::move(socket), caller};
  };
  const auto on_message = [this, &state, id, caller, inbox = std::make_shared<Inbox>()](const std::string& text) {
    if (inbox->refused) return;
    const auto refuse = [&](const std::string& reason, bool final) {
      inbox->refused = true;
      state.post([id, reason, final](Service& service) { service.refuse(id, reason, final); });
    };
    const size_t size = text.size() + Inbox::bytes_per_message;
    inbox->bytes += size;
    if (inbox->bytes > Inbox::limit) return refuse("it sends faster than its messages can be stored", false);
    try {
      state.post([id, inbox, size, credential = Credential{caller.name, caller.pool},
                  message = checked_message(text, caller)](Service& service) mutable {
        inbox->bytes -= size;
        service.on_message(id, std::move(message), credential);
      });
    } catch (const BadInput& error) {
      refuse(error.what(), true);
    }
  };
  const auto on_close = [this, &state, id, caller](const std::string& error, int /*status*/) {
    const std::string reason =
        authenticator_.still_works(caller, wall_now()) ? "its connection was lost (" + error + ")" : token_ended;
    state.post([id, reason](Service& service) { service.on_close(id, reason); });
    const std::lock_guard lock(mutex_);
    sockets_.erase(id);
  };
  return {on_open, on_message, on_close, max_message_bytes};
}

std::shared_ptr<wire::Socket> AgentSockets::find(ConnectionId connection) {
  const std::lock_guard lock(mutex_);
  return sockets_.contains(connection) ? sockets_.at(connection).socket : nullptr;
}

void AgentSockets::send(ConnectionId connection, std::string message) {
  const std::lock_guard lock(mutex_);
  const auto open = sockets_.find(connection);
  if (open == sockets_.end()) return;
  const auto& [socket, caller] = open->second;
  if (authenticator_.still_works(caller, wall_now())) return socket->send(std::move(message));
  socket->send(encode(CoordinatorMessage(Refused{token_ended, true})));
  socket->close();
}

void AgentSockets::close(ConnectionId connection) {
  if (const auto socket = find(connection)) socket->close();
}

std::vector<ConnectionId> AgentSockets::connections_of(const std::string& token) {
  const std::lock_guard lock(mutex_);
  std::vector<ConnectionId> found;
  for (const auto& [id, open] : sockets_) {
    if (open.caller.name == token) found.push_back(id);
  }
  return found;
}

void AgentSockets::release_all() {
  const std::lock_guard lock(mutex_);
  sockets_.clear();
}

}  // namespace grinder
