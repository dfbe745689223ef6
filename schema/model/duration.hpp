#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "schema/base/clock.hpp"

namespace grinder {

// "90", "250ms", "1.5s", "10m", "2h", "1d", "1h30m", in any letter case.
std::optional<Seconds> parse_duration(std::string_view text);

// For people: "12ms", "1.5s", "2m 5s", "3h 20m".
std::string format_duration(Seconds duration);

}  // namespace grinder
