#pragma once

#include <stop_token>
#include <vector>

#include "coordinator/fetch/credentials.hpp"
#include "schema/base/clock.hpp"

namespace grinder {

// No git command or download may take longer, however steadily it goes.
inline constexpr Seconds longest_fetch = 4 * 3600;

struct FetchSettings {
  Strings hosts = {"localhost"};
  Seconds patience = 60;  // With a server that sends nothing.
  std::vector<SourceCredential> credentials;
  std::stop_token stop;
};

}  // namespace grinder
