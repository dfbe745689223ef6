#pragma once

#include <stop_token>
#include <string>
#include <string_view>

#include "schema/base/clock.hpp"
#include "schema/base/text.hpp"

namespace grinder {

// Runs an engine's command and returns its output. If it fails, throws std::runtime_error with what it wrote to stderr.
// It is killed at the timeout or the stop. The input never touches a disk.
std::string run_engine_command(const Strings& arguments, std::string_view input, const std::stop_token& stop,
                               Seconds timeout = 60);

}  // namespace grinder
