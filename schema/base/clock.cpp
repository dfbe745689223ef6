#include "schema/base/clock.hpp"

#include <fmt/core.h>

#include <cmath>
#include <ctime>

namespace grinder {
namespace {

Seconds read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<Seconds>(time.tv_sec) + static_cast<Seconds>(time.tv_nsec) / 1e9;
}

}  // namespace

Seconds steady_now() {
  return read_clock(CLOCK_MONOTONIC);
}

Seconds wall_now() {
  return read_clock(CLOCK_REALTIME);
}

Now SystemClock::now() const {
  return {steady_now(), wall_now()};
}

void sleep_for(Seconds duration) {
  const auto nanoseconds = static_cast<long long>(duration * 1e9);
  const timespec time{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
  nanosleep(&time, nullptr);
}

std::string iso_time(Seconds wall) {
  const long long milliseconds = std::llround(wall * 1000);
  const time_t whole = milliseconds / 1000;
  tm utc{};
  gmtime_r(&whole, &utc);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", utc.tm_year + 1900, utc.tm_mon + 1, utc.tm_mday,
                     utc.tm_hour, utc.tm_min, utc.tm_sec, milliseconds % 1000);
}

}  // namespace grinder
