#pragma once

#include <string_view>

// The daemons' log, on stderr. SPDLOG_LEVEL sets the level.
namespace grinder::log {

void start(bool quiet);
void info(std::string_view message);
void warn(std::string_view message);
void error(std::string_view message);

}  // namespace grinder::log
