#pragma once

#include <string>
#include <string_view>

#include "schema/reports/pattern.hpp"

// What harnesses and CI systems put before every line of a test's output: times, stream names and tags.
namespace grinder {

// Matches anything at the start of one line that may be such a prefix.
const Pattern& possible_line_prefix();

// The text without the well-known prefixes, and without any other that nearly all of its lines have.
std::string without_line_prefixes(std::string text);

}  // namespace grinder
