#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/process/supervisor_protocol.hpp"
#include "schema/base/files.hpp"

namespace grinder {

using Environment = std::map<std::string, std::string>;

struct Command {
  Strings arguments;
  Environment environment;
  std::string directory = "/";
  bool leave_survivors = false;
  bool dump_core = false;
  std::vector<int> cpus;              // Any, if empty.
  std::string_view packed_variables;  // More of its environment.
};

// Variables as a supervisor takes them.
std::string packed(const Environment& variables);

// The agent's handle on a supervisor process. Destroying it kills whatever is left under it.
// Every process that the agent starts goes through one, so any other child of the agent is an orphan to be swept.
class Supervisor {
 public:
  static Supervisor on_host_network() { return Supervisor("host"); }
  static Supervisor on_own_network() { return Supervisor("isolated"); }
  static Supervisor on_network_of(const Supervisor& other) { return Supervisor(std::to_string(other.pid())); }

  Supervisor(Supervisor&& other) noexcept;
  ~Supervisor();

  pid_t pid() const { return pid_; }
  // Readable when there is a reply.
  int socket() const { return socket_.get(); }
  bool usable() const { return usable_; }

  void spawn(const Command& command, int output, int errors);
  void request(SupervisorRequest::Kind kind);
  // Waits for it. Nothing if the supervisor has died.
  std::optional<SupervisorReply> reply();

 private:
  explicit Supervisor(const std::string& network);

  pid_t pid_ = 0;
  Fd socket_;
  bool usable_ = true;
};

// Call once, before any thread starts. Makes the agent the subreaper of last resort, and takes its tokens out of the
// environment. Returns what is left, which is what tests inherit.
Environment prepare_to_supervise(const std::string& token);

}  // namespace grinder
