#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "schema/base/clock.hpp"

namespace grinder {

// It ends early if a stop is requested.
inline void pause_for(Seconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, std::chrono::duration<double>(time), [] { return false; });
}

}  // namespace grinder
