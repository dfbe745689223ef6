#pragma once

#include <cstdint>
#include <string>

#include "schema/base/clock.hpp"

// The parts of the benchmark that Python is too slow for. Each gives the seconds that its work took.
namespace grinder::bench {

// Workers that each start /bin/true with posix_spawn and wait for it, and do nothing else.
Seconds spawn_loop(int64_t runs, int workers);
// Inserts rows of passing runs into grinder's own table, a thousand to a synced commit, and does nothing else.
Seconds insert_loop(const std::string& directory, int64_t rows);
// `kind` is junit, tap, log or profile. Making the text is not timed.
Seconds read_text(const std::string& kind, int64_t items);

// Agents that speak the real protocol and answer every run at once. One run in a thousand fails. It never returns.
void simulate_agents(const std::string& url, const std::string& token, int64_t agents);

}  // namespace grinder::bench
