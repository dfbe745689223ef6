#pragma once

#include "schema/base/text.hpp"

// Pieces of Markdown in which users' text cannot become markup, a link or a mention.
namespace grinder::markup {

inline constexpr size_t max_rows = 50;

// One line of text.
std::string escaped(std::string_view bytes);
std::string fenced(const Strings& lines);
// The first row is the heading. `alignment` has an l or an r for each column.
std::string table(const std::vector<Strings>& rows, std::string_view alignment);
std::string heading(std::string_view title);

}  // namespace grinder::markup
