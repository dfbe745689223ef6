#include "schema/config/toml_file.hpp"

#include <fmt/core.h>

#include <cmath>

#include "schema/base/error.hpp"
#include "schema/base/files.hpp"
#include "schema/model/duration.hpp"

namespace grinder::config {

void read_toml(std::string_view text, const std::string& file_name,
               const std::function<void(std::string_view key, const toml::node& value)>& apply) {
  const auto place = [&](const toml::source_region& source) {
    return fmt::format("{}, line {}", file_name, source.begin.line);
  };
  try {
    for (const auto& [key, value] : toml::parse(text)) {
      try {
        apply(key.str(), value);
      } catch (const BadInput& error) {
        // A table's own reader knows the line better.
        if (error.field().starts_with(file_name + ", line")) throw;
        throw BadInput(place(key.source()), fmt::format("{}: {}", key.str(), error.what()));
      }
    }
  } catch (const toml::parse_error& error) {
    throw BadInput(place(error.source()), std::string(error.description()));
  }
}

std::string read_config_file(const std::string& path) {
  constexpr size_t limit = 1 << 20;
  try {
    std::string text = read_file(path, limit + 1);
    if (text.size() > limit) throw BadInput("--config", "the limit is 1 MiB");
    return text;
  } catch (const std::system_error& error) {
    throw BadInput("--config", error.what());
  }
}

std::string text(const toml::node& value) {
  if (!value.is_string()) throw BadInput("", "expected text in quotes");
  return value.as_string()->get();
}

Strings texts(const toml::node& value) {
  if (!value.is_array()) throw BadInput("", R"(expected a list, such as ["one", "two"])");
  Strings items;
  for (const toml::node& item : *value.as_array()) items.push_back(text(item));
  return items;
}

bool flag(const toml::node& value) {
  if (!value.is_boolean()) throw BadInput("", "expected true or false, without quotes");
  return value.as_boolean()->get();
}

int64_t integer(const toml::node& value, int64_t low, int64_t high) {
  if (!value.is_integer() || value.as_integer()->get() < low || value.as_integer()->get() > high) {
    throw BadInput("", fmt::format("expected a whole number from {} to {}", low, high));
  }
  return value.as_integer()->get();
}

Seconds duration(const toml::node& value) {
  const Seconds seconds = value.is_number() ? value.value_or(0.0) : parse_duration(text(value)).value_or(-1);
  if (!std::isfinite(seconds) || seconds < 0) throw BadInput("", R"(expected a time such as "90s", "10m" or "30d")");
  return seconds;
}

int64_t size(const toml::node& value) {
  const int64_t bytes = value.is_integer() ? value.as_integer()->get() : parse_size(text(value)).value_or(-1);
  if (bytes < 0) throw BadInput("", R"(expected a size such as "500MiB" or "10GiB")");
  return bytes;
}

std::string path(const toml::node& value, const std::string& file_name) {
  const std::string given = text(value);
  return given.starts_with('/') ? given : parent_of(absolute_path(file_name)) + "/" + given;
}

}  // namespace grinder::config
