#pragma once

#include <list>
#include <thread>

#include "coordinator/api/api.hpp"
#include "coordinator/serve/webhook_config.hpp"

namespace grinder {

// Tells receivers what the event log says. Each has a thread and a place in the log of its own, so one that is dead
// delays no other, and misses nothing.
class Webhooks {
 public:
  // Links start with `base_url`. A receiver that is new hears only of what happens from now on.
  Webhooks(Api& api, const std::vector<WebhookConfig>& receivers, const std::string& base_url,
           const std::string& default_secret);

 private:
  std::list<std::jthread> threads_;
};

}  // namespace grinder
