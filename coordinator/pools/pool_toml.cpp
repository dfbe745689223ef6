#include "coordinator/pools/pool_toml.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "schema/base/error.hpp"
#include "schema/config/toml_file.hpp"
#include "schema/model/machine.hpp"

namespace grinder {
namespace {

// With its prefix and suffix, it must fit the 63 characters of a Kubernetes name.
constexpr size_t longest_name = 32;

[[noreturn]] void expected(const std::string& what) {
  throw BadInput("", "expected " + what);
}

void check_word(const std::string& word) {
  if (word.empty() || word.find('\0') != std::string::npos) expected("text that is not empty and has no NUL");
}

std::string word_of(const toml::node& value) {
  std::string word = config::text(value);
  check_word(word);
  return word;
}

Strings words_of(const toml::node& value) {
  Strings words = config::texts(value);
  std::for_each(words.begin(), words.end(), check_word);
  return words;
}

Seconds time_of(const toml::node& value) {
  const Seconds time = config::duration(value);
  if (time < 1 || time > 365 * 86400.0) expected("a time from 1s to 365d");
  return time;
}

Json json_of(const toml::node& value) {
  if (const toml::table* table = value.as_table()) {
    Json object = Json::object();
    for (const auto& [key, member] : *table) object.set(key.str(), json_of(member));
    return object;
  }
  if (const toml::array* items = value.as_array()) {
    Json array = Json::array();
    for (const toml::node& item : *items) array.push(json_of(item));
    return array;
  }
  if (value.is_string()) return value.as_string()->get();
  if (value.is_integer()) return value.as_integer()->get();
  if (value.is_floating_point()) return value.as_floating_point()->get();
  if (value.is_boolean()) return value.as_boolean()->get();
  expected("dates and times to be in quotes");
}

Json additions_of(const toml::node& value, const Strings& reserved) {
  if (!value.is_table()) expected("a table");
  for (const std::string& key : reserved) {
    if (value.as_table()->contains(key)) throw BadInput("", key + " is set by the pool itself");
  }
  return json_of(value);
}

bool apply_common(PoolConfig& pool, std::string_view key, const toml::node& value) {
  if (key == "labels") {
    pool.labels = words_of(value);
  } else if (key == "slots") {
    pool.slots = static_cast<int>(config::integer(value, 1, max_slots));
  } else if (key == "max_agents") {
    pool.max_agents = config::integer(value, 1, 10000);
  } else if (key == "server") {
    pool.server = word_of(value);
    if (!pool.server.starts_with("http://") && !pool.server.starts_with("https://"))
      expected("a URL that starts with http:// or https://");
  } else if (key == "ca_file") {
    pool.ca_file = word_of(value);
  } else if (key == "agent") {
    pool.agent = value.is_array() ? words_of(value) : Strings{word_of(value)};
    if (pool.agent.empty()) expected("a command");
  } else if (key == "time_limit") {
    pool.time_limit = time_of(value);
  } else if (key == "retire_after") {
    pool.retire_after = time_of(value);
  } else if (key == "idle_exit") {
    pool.idle_exit = time_of(value);
  } else if (key == "start_timeout") {
    pool.start_timeout = time_of(value);
  } else if (key == "poll") {
    pool.poll = time_of(value);
    if (pool.poll > 120) expected("a time from 1s to 2m");
  } else {
    return key == "engine";
  }
  return true;
}

[[noreturn]] void unknown_key(std::string_view engine_keys) {
  throw BadInput("", fmt::format("unknown key; the keys are engine, labels, max_agents, slots, server, ca_file, agent, "
                                 "time_limit, retire_after, idle_exit, start_timeout, poll, {}",
                                 engine_keys));
}

void apply_slurm(SlurmSettings& slurm, std::string_view key, const toml::node& value) {
  if (key == "partition") {
    slurm.partition = word_of(value);
  } else if (key == "constraint") {
    slurm.constraint = word_of(value);
  } else if (key == "work") {
    slurm.work = word_of(value);
    if (!slurm.work.starts_with('/')) expected("an absolute path on the nodes");
  } else if (key == "sbatch_args") {
    slurm.sbatch_args = words_of(value);
  } else {
    unknown_key("partition, constraint, work and sbatch_args");
  }
}

void apply_kubernetes(KubernetesSettings& kubernetes, std::string_view key, const toml::node& value) {
  if (key == "image") {
    kubernetes.image = word_of(value);
  } else if (key == "namespace") {
    kubernetes.name_space = word_of(value);
  } else if (key == "kubectl_args") {
    kubernetes.kubectl_args = words_of(value);
  } else if (key == "pod") {
    kubernetes.pod = additions_of(value, {"containers", "restartPolicy", "activeDeadlineSeconds"});
  } else if (key == "container") {
    kubernetes.container = additions_of(value, {"name", "image", "command", "args"});
  } else {
    unknown_key("image, namespace, kubectl_args, pod and container");
  }
}

bool is_pool_name(std::string_view name) {
  const auto allowed = [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-'; };
  return !name.empty() && name.size() <= longest_name && std::all_of(name.begin(), name.end(), allowed) &&
         name.front() != '-' && name.back() != '-';
}

BadInput error_at(const std::string& file_name, const toml::source_region& source, const std::string& problem) {
  return {fmt::format("{}, line {}", file_name, source.begin.line), problem};
}

PoolConfig parse_pool(const toml::key& name, const toml::node& settings, const std::string& file_name) {
  const auto fault = [&](std::string_view problem) {
    return error_at(file_name, name.source(), fmt::format("pools.{}: {}", name.str(), problem));
  };
  if (!settings.is_table()) throw fault("expected a table, such as [pools.NAME]");
  if (!is_pool_name(name.str()))
    throw fault(fmt::format("a name is up to {} lower-case letters, digits and inner hyphens", longest_name));
  const toml::table& table = *settings.as_table();

  PoolConfig pool;
  pool.name = name.str();
  pool.engine = lower_case(table["engine"].value_or(std::string()));
  if (pool.engine != "slurm" && pool.engine != "kubernetes") throw fault(R"(engine must be "slurm" or "kubernetes")");
  for (const auto& [key, value] : table) {
    try {
      if (apply_common(pool, key.str(), value)) continue;
      if (pool.engine == "slurm") {
        apply_slurm(pool.slurm, key.str(), value);
      } else {
        apply_kubernetes(pool.kubernetes, key.str(), value);
      }
    } catch (const BadInput& error) {
      throw error_at(file_name, key.source(), fmt::format("pools.{}.{}: {}", pool.name, key.str(), error.what()));
    }
  }
  if (pool.max_agents == 0) throw fault("max_agents is needed");
  if (pool.engine == "kubernetes" && pool.kubernetes.image.empty()) throw fault("image is needed");
  if (!table.contains("retire_after")) pool.retire_after = pool.time_limit * 0.75;
  if (pool.retire_after >= pool.time_limit) throw fault("retire_after must be less than time_limit");
  return pool;
}

}  // namespace

std::vector<PoolConfig> parse_pools(const toml::node& pools, const std::string& file_name) {
  if (!pools.is_table()) throw error_at(file_name, pools.source(), "pools: expected tables, such as [pools.NAME]");
  std::vector<PoolConfig> parsed;
  for (const auto& [name, settings] : *pools.as_table()) parsed.push_back(parse_pool(name, settings, file_name));
  return parsed;
}

}  // namespace grinder
