#include "coordinator/serve/flake_watch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/io/pause.hpp"
#include "schema/base/log.hpp"

namespace grinder {

void watch_for_flakes(Api& api, const HuntedProject& project, const std::stop_token& stop) {
  constexpr Seconds longest_wait = 600;
  for (Seconds backoff = 1; !stop.stop_requested();) {
    try {
      const Seconds began = steady_now();
      const auto hunt = hunt_next_flake(project, wall_now(), api.grinds, api.inquiries, api.readers);
      if (hunt) log::info(fmt::format("hunt {} is for a flake of project {}", *hunt, project.name));
      backoff = 1;
      // However many builds are stored, looking takes at most a hundredth of the time.
      pause_for(hunt ? 1 : std::clamp(100 * (steady_now() - began), 1.0, longest_wait), stop);
    } catch (const std::exception& error) {
      if (stop.stop_requested()) return;
      log::warn(fmt::format("a flake of project {} cannot be hunted, and is tried again in {}s: {}", project.name,
                            backoff, error.what()));
      pause_for(backoff, stop);
      backoff = std::min(2 * backoff, longest_wait);
    }
  }
}

}  // namespace grinder
