#include "coordinator/pools/engine.hpp"

#include <fmt/core.h>

#include "schema/base/bytes.hpp"

namespace grinder {
namespace {

constexpr size_t suffix_bytes = 4;

std::string name_prefix(const std::string& coordinator_id, const std::string& pool) {
  return fmt::format("grinder-{}-{}-", coordinator_id, pool);
}

}  // namespace

std::string new_instance_name(const std::string& coordinator_id, const std::string& pool) {
  return name_prefix(coordinator_id, pool) + random_hex(suffix_bytes);
}

bool is_instance_of(std::string_view name, const std::string& coordinator_id, const std::string& pool) {
  // The length tells the pool "a" from the pool "a-b".
  const std::string prefix = name_prefix(coordinator_id, pool);
  return name.starts_with(prefix) && name.size() == prefix.size() + 2 * suffix_bytes;
}

Strings agent_command(const PoolConfig& pool) {
  Strings command = pool.agent;
  command.push_back("--server=" + pool.server);
  if (!pool.ca_file.empty()) command.push_back("--ca-file=" + pool.ca_file);
  for (const std::string& label : pool.labels) command.push_back("--label=" + label);
  command.push_back(fmt::format("--slots={}", pool.slots));
  command.push_back(fmt::format("--idle-exit={}s", pool.idle_exit));
  command.push_back(fmt::format("--retire-after={}s", pool.retire_after));
  return command;
}

}  // namespace grinder
