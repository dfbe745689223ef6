#pragma once

#include <optional>
#include <string>
#include <variant>

#include "agent/daemon/replay.hpp"

namespace grinder {

struct AgentOptions {
  std::string server;
  std::string server_file;  // Holds the URL, which may change.
  std::string token_file;
  std::string name;
  Strings labels;
  bool no_auto_labels = false;
  int slots = 1;
  std::string work;
  int64_t cache_bytes = int64_t{10} << 30;
  std::string private_key;
  std::optional<ReplayRequest> replay;
};

// The options, or the exit code after printing help or an error.
std::variant<AgentOptions, int> parse_agent_options(int argc, char** argv);

}  // namespace grinder
