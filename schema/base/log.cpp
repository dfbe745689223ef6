#include "schema/base/log.hpp"

#include <spdlog/cfg/env.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "schema/base/text.hpp"

namespace grinder::log {
namespace {

void write(spdlog::level::level_enum level, std::string_view message) {
  const std::string line = printable(message);
  spdlog::default_logger_raw()->log(level, spdlog::string_view_t(line));
}

}  // namespace

void start(bool quiet) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("grinder"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
  spdlog::set_level(quiet ? spdlog::level::err : spdlog::level::info);
  if (!quiet) spdlog::cfg::load_env_levels();
}

void info(std::string_view message) {
  write(spdlog::level::info, message);
}

void warn(std::string_view message) {
  write(spdlog::level::warn, message);
}

void error(std::string_view message) {
  write(spdlog::level::err, message);
}

}  // namespace grinder::log
