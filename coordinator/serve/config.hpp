#pragma once

#include <string>

#include "coordinator/application/flake_hunts.hpp"
#include "coordinator/fetch/fetch_settings.hpp"
#include "coordinator/pools/pool_config.hpp"
#include "coordinator/retention/retention.hpp"
#include "coordinator/serve/webhook_config.hpp"
#include "coordinator/targets/grinder_parameters.hpp"
#include "schema/base/clock.hpp"
#include "schema/base/text.hpp"

namespace grinder {

struct ServeConfig {
  std::string data;
  std::string listen = "127.0.0.1:7420";
  Seconds lease = 30;
  FetchSettings fetching;
  std::string tls_cert;
  std::string tls_key;
  bool allow_plain_http = false;  // Beyond loopback.
  Strings hosts;
  bool anonymous_read = false;
  int64_t max_connections = 10'000;
  RetentionRule retention;
  Seconds keep_builds_for = 90 * 86400.0;  // Zero is for ever.
  std::string public_url;                  // What the links of webhooks start with.
  std::vector<WebhookConfig> webhooks;
  std::vector<HuntedProject> flake_hunts;
  Platforms platforms = aqavit_platforms();
  std::vector<PoolConfig> pools;
  bool temporary = false;  // Started by a local command: it exits when none is left.
};

// Throws BadInput with the line.
ServeConfig read_config(const std::string& file_name);

}  // namespace grinder
