#pragma once

#include <cstdint>

namespace grinder {

// The time by which the kernel stamps files, in nanoseconds. It moves in steps of a few milliseconds.
int64_t file_clock_now();

// Returns once a write would get a later stamp than this. False, at once, if the stamp is far ahead: it is then another
// machine's.
bool await_file_clock_past(int64_t stamp);

}  // namespace grinder
