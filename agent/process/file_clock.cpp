#include "agent/process/file_clock.hpp"

#include <ctime>

#include "schema/base/clock.hpp"

namespace grinder {
namespace {

constexpr int64_t file_clock_second = 1'000'000'000;

}  // namespace

int64_t file_clock_now() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return now.tv_sec * file_clock_second + now.tv_nsec;
}

bool await_file_clock_past(int64_t stamp) {
  // Some file systems keep whole seconds only.
  if (stamp % file_clock_second == 0) stamp += file_clock_second - 1;
  while (stamp >= file_clock_now() && stamp < file_clock_now() + file_clock_second) sleep_for(0.001);
  return stamp < file_clock_now();
}

}  // namespace grinder
