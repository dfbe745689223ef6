#pragma once

#include "schema/base/text.hpp"

// What --help shows first.
namespace grinder {

inline constexpr std::string_view common_options = "Common options";

// In their order. Each ends in "commands", by which the manual page and the shell's completion find them.
Strings command_headings();
std::string heading_of_command(std::string_view command);

// `option` is a long name, without its dashes.
bool is_common_option(std::string_view command, std::string_view option);

}  // namespace grinder
