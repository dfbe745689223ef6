#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "schema/base/clock.hpp"

namespace grinder {

// "90", "250ms", "1.5s", "10m", "2h", "1d", "1h30m", in any letter case.
std::optional<Seconds> parse_duration(std::string_view text);

// "500", "64KiB", "10GiB", "2 TB", in any letter case. All units are powers of 1,024.
std::optional<int64_t> parse_size(std::string_view text);

// For people: "12ms", "1.5s", "2m 5s", "3h 20m".
std::string format_duration(Seconds duration);

}  // namespace grinder
