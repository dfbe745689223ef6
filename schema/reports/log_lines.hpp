#pragma once

#include <string>
#include <string_view>

#include "schema/base/text.hpp"

// Test output as lines that can be compared between runs.
namespace grinder {

// Only so much of a line is masked and compared.
inline constexpr size_t compared_bytes = 1000;

// Output without colours and carriage returns. One inside a line starts a new line, as progress meters intend.
std::string plain_text(std::string_view bytes);

// Removes the first line from `text` and returns it without its newline.
std::string_view take_line(std::string_view& text);

// The start of a line, with what varies between runs replaced: numbers, addresses, ids and times by N, and paths by
// <path>. Source files and the system's own files keep their base names.
std::string masked(std::string_view line);

}  // namespace grinder
