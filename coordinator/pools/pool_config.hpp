#pragma once

#include <cstdint>
#include <string>

#include "schema/base/clock.hpp"
#include "schema/base/json.hpp"
#include "schema/base/text.hpp"

namespace grinder {

struct SlurmSettings {
  std::string partition;
  std::string constraint;
  std::string work;  // On the nodes. Empty for their $TMPDIR.
  Strings sbatch_args;
};

struct KubernetesSettings {
  std::string image;
  std::string name_space;
  Strings kubectl_args;
  Json pod = Json::object();  // Added to the pod's spec, and to its container's.
  Json container = Json::object();
};

// One [pools.NAME] table. docs/pools.md explains each setting.
struct PoolConfig {
  std::string name;
  std::string engine;  // "slurm" or "kubernetes"
  Strings labels;
  int slots = 1;
  int64_t max_agents = 0;

  std::string server;
  std::string ca_file;
  Strings agent = {"grinder-agent"};
  Seconds time_limit = 4 * 3600.0;
  Seconds retire_after = 3 * 3600.0;
  Seconds idle_exit = 60;
  Seconds start_timeout = 600;
  Seconds poll = 10;

  SlurmSettings slurm;
  KubernetesSettings kubernetes;
};

}  // namespace grinder
