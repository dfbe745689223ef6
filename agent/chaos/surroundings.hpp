#pragma once

#include <functional>
#include <optional>
#include <string>

#include "agent/chaos/luck.hpp"
#include "schema/base/text.hpp"

// Other times, zones and locales than the user's.
namespace grinder {

// How many seconds a zone is ahead of UTC at a time.
using ZoneOffset = std::function<int64_t(int64_t)>;

struct Zone {
  std::string name;
  std::string rule;  // The same as a POSIX rule, for machines that lack the zone's file.
  ZoneOffset offset;
};

ZoneOffset own_zone_offset();
// One whose offset at `now` differs from `own`'s.
Zone draw_zone(Luck& luck, const ZoneOffset& own, int64_t now);

struct Moment {
  int64_t at = 0;
  double lead = 0;  // How long before it the run first reads the clock.
  std::string name;
};

// At least two days after `now`. Its kind and lead depend only on the luck.
Moment draw_moment(Luck& luck, const ZoneOffset& zone, int64_t now);

// Nothing if only the user's is installed. Those with a decimal comma go first.
std::optional<std::string> draw_locale(Luck& luck, Strings installed, const std::string& own);

}  // namespace grinder
