#include "agent/process/noise.hpp"

#include <sched.h>

#include "schema/base/bytes.hpp"
#include "schema/base/clock.hpp"

namespace grinder {
namespace {

void spin_in_bursts(const std::stop_token& stop, int core, uint64_t state) {
  cpu_set_t only{};
  CPU_SET(core, &only);
  sched_setaffinity(0, sizeof only, &only);
  while (!stop.stop_requested()) {
    state = scramble(state);
    const Seconds burst = static_cast<double>(state % 4000) / 1e6;
    for (const Seconds end = steady_now() + burst; !stop.stop_requested() && steady_now() < end;) {
    }
    sleep_for(burst / 8);
  }
}

}  // namespace

std::vector<int> allowed_cores() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  return cores;
}

Noise::Noise(const std::vector<int>& cores, int64_t seed) {
  for (const int core : cores) threads_.emplace_back(spin_in_bursts, core, scramble(seed) + core);
}

// All are asked before the first is waited for.
Noise::~Noise() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

}  // namespace grinder
