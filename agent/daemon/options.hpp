#pragma once

#include <optional>
#include <string>
#include <variant>

#include "agent/daemon/conditions.hpp"
#include "agent/daemon/replay.hpp"

namespace grinder {

struct AgentOptions {
  std::string server;
  std::string server_file;  // Holds the URL, which may change.
  std::string token_file;
  std::string ca_file;
  std::string proxy;
  std::string name;
  Strings labels;
  bool no_auto_labels = false;
  bool aqa_labels = false;
  int slots = 1;
  std::string work;
  int64_t cache_bytes = int64_t{10} << 30;
  std::string setups;  // If it is not in `work`.
  int64_t setups_bytes = int64_t{10} << 30;
  ConditionSettings conditions;
  std::string secrets;
  std::string run_as;
  bool targets_only = false;
  std::optional<Seconds> idle_exit;
  std::optional<Seconds> retire_after;
  std::string private_key;
  std::optional<ReplayRequest> replay;
};

// (config_file.cpp) Throws BadInput with the line.
AgentOptions parse_agent_config(std::string_view toml, const std::string& file_name);
AgentOptions read_agent_config(const std::string& path);

// The options, over those of any --config file; or the exit code after printing help or an error.
std::variant<AgentOptions, int> parse_agent_options(int argc, char** argv);

}  // namespace grinder
