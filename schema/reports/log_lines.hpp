#pragma once

#include <string>
#include <string_view>

#include "schema/base/text.hpp"

// Test output as lines that can be compared between runs.
namespace grinder {

// Output without colours and carriage returns. One inside a line starts a new line, as progress meters intend.
std::string plain_text(std::string_view bytes);

// Removes the first line from `text` and returns it without its newline.
std::string_view take_line(std::string_view& text);

// The start of a line, with what varies between runs replaced: numbers, addresses, ids and times by N, and paths by
// <path>. Source files and the system's own files keep their base names.
std::string masked(std::string_view line);

// Lines that every failing log prints and no passing log does, compared after masking; as printed in the first
// failing log, in its order, and safe for a terminal.
Strings distinctive_lines(const Strings& failing_logs, const Strings& passing_logs, size_t most);

// The numbers, from 1 and by line feeds, of the lines of a log that no passing log prints.
std::vector<int64_t> lines_unlike(std::string_view log, const Strings& passing_logs, size_t most);

}  // namespace grinder
