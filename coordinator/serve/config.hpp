#pragma once

#include <string>

#include "schema/base/clock.hpp"
#include "schema/base/text.hpp"

namespace grinder {

struct ServeConfig {
  std::string data;
  std::string listen = "127.0.0.1:7420";
  Seconds lease = 30;
  Strings fetch_hosts = {"localhost"};
  bool temporary = false;  // Started by a local command: it exits when none is left.
};

// Throws BadInput with the line.
ServeConfig parse_config(std::string_view toml, const std::string& file_name);

}  // namespace grinder
