#pragma once

#include <toml++/toml.h>

#include <functional>
#include <string>

#include "schema/base/clock.hpp"
#include "schema/base/text.hpp"

// Configuration files, for both programs. Everything here throws BadInput.
namespace grinder::config {

// Calls `apply` for each top-level key. What that throws is given the file's name, the line and the key.
void read_toml(std::string_view text, const std::string& file_name,
               const std::function<void(std::string_view key, const toml::node& value)>& apply);
// The same, for the file that --config names.
std::string read_config_file(const std::string& path);

std::string text(const toml::node& value);
Strings texts(const toml::node& value);
bool flag(const toml::node& value);
int64_t integer(const toml::node& value, int64_t low, int64_t high);
Seconds duration(const toml::node& value);
int64_t size(const toml::node& value);
// A relative one starts from the file's directory.
std::string path(const toml::node& value, const std::string& file_name);

}  // namespace grinder::config
