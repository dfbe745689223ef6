#pragma once

#include <string_view>

namespace CLI {
class App;
}

// How --help is laid out, and what it shows first.
namespace grinder {

// Commands inherit the format, so this comes before any is added.
void set_help_format(CLI::App& program);
// Puts the commands, and the common options of each, under their headings. This comes after all have been added.
void group_help(CLI::App& program);

// `option` is a long name, without its dashes.
bool is_common_option(std::string_view command, std::string_view option);

}  // namespace grinder
