#pragma once

#include <array>
#include <string>

#include "schema/base/text.hpp"

namespace grinder {

inline constexpr std::array<std::string_view, 5> webhook_event_names = {"grind_ended", "verdict_changed", "hunt_ended",
                                                                        "triage_ended", "new_flake"};

struct WebhookConfig {
  std::string url;
  std::string secret_file;  // Empty for the one in the data directory.
  std::string ca_file;
  Strings events;  // Empty for all.
};

// Throws BadInput.
std::string webhook_secret_in(const std::string& path);

}  // namespace grinder
