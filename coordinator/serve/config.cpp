#include "coordinator/serve/config.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <cmath>

#include "schema/base/error.hpp"
#include "schema/base/files.hpp"
#include "schema/model/duration.hpp"

namespace grinder {
namespace {

std::string text_of(const toml::node& value) {
  if (!value.is_string()) throw BadInput("", "expected text in quotes");
  return value.as_string()->get();
}

void apply(ServeConfig& config, std::string_view key, const toml::node& value, const std::string& file_name) {
  if (key == "listen") {
    config.listen = text_of(value);
  } else if (key == "data") {
    config.data = text_of(value);
    if (!config.data.starts_with('/')) config.data = parent_of(absolute_path(file_name)) + "/" + config.data;
  } else if (key == "lease") {
    config.lease = value.is_number() ? value.value_or(0.0) : parse_duration(text_of(value)).value_or(0);
    if (std::isnan(config.lease) || config.lease < 1 || config.lease > 86400)
      throw BadInput("", "expected a time from 1s to 24h");
  } else if (key == "fetch_hosts") {
    if (!value.is_array()) throw BadInput("", "expected a list of host names");
    config.fetch_hosts.clear();
    for (const toml::node& host : *value.as_array()) config.fetch_hosts.push_back(text_of(host));
  } else {
    throw BadInput("", "unknown key; the keys are data, listen, lease and fetch_hosts");
  }
}

}  // namespace

ServeConfig parse_config(std::string_view toml, const std::string& file_name) {
  const auto place = [&](const toml::source_region& source) {
    return fmt::format("{}, line {}", file_name, source.begin.line);
  };
  ServeConfig config;
  try {
    for (const auto& [key, value] : toml::parse(toml)) {
      try {
        apply(config, key.str(), value, file_name);
      } catch (const BadInput& error) {
        throw BadInput(place(key.source()), fmt::format("{}: {}", key.str(), error.what()));
      }
    }
  } catch (const toml::parse_error& error) {
    throw BadInput(place(error.source()), std::string(error.description()));
  }
  return config;
}

}  // namespace grinder
