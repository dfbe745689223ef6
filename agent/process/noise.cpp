#include "agent/process/noise.hpp"

#include <sched.h>

#include "schema/base/bytes.hpp"
#include "schema/base/clock.hpp"

namespace grinder {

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
  for (const int core : cores) threads_.emplace_back([this, core, seed] { spin(core, scramble(seed) + core); });
}

Noise::~Noise() {
  stopping_ = true;
  for (std::thread& thread : threads_) thread.join();
}

void Noise::spin(int core, uint64_t state) const {
  cpu_set_t only{};
  CPU_SET(core, &only);
  sched_setaffinity(0, sizeof only, &only);
  while (!stopping_) {
    state = scramble(state);
    const Seconds burst = static_cast<double>(state % 4000) / 1e6;
    for (const Seconds end = steady_now() + burst; !stopping_ && steady_now() < end;) {
    }
    sleep_for(burst / 8);
  }
}

}  // namespace grinder
