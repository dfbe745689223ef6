#pragma once

#include <cstdint>
#include <string>

namespace grinder {

using Seconds = double;

// Deadlines use `steady`, so a jumping clock cannot move them. Only what people read, or what must outlast a
// restart, uses `wall`.
struct Now {
  Seconds steady = 0;
  Seconds wall = 0;
};

class Clock {
 public:
  virtual ~Clock() = default;
  virtual Now now() const = 0;
};

class SystemClock final : public Clock {
 public:
  Now now() const override;
};

Seconds steady_now();
Seconds wall_now();
void sleep_for(Seconds duration);

// Days count from 1970, in UTC.
inline int64_t day_of(Seconds wall) {
  return static_cast<int64_t>(wall / 86400);
}

// "2026-01-31T12:00:00.250Z"
std::string iso_time(Seconds wall);

}  // namespace grinder
