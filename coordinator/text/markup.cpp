#include "coordinator/text/markup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace grinder::markup {

// A zero-width space keeps trackers from making a mention, a reference or a link of it.
std::string escaped(std::string_view bytes) {
  const std::string text = printable(trimmed(bytes));
  const auto is_word = [&](size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string line;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const bool inside_word = c == '_' && is_word(at - 1) && is_word(at + 1);
    const bool starts_block =
        (at == 0 && (c == '-' || c == '+' || c == '=')) ||
        ((c == '.' || c == ')') && at > 0 && at == text.find_first_not_of("0123456789") && !is_word(at + 1));
    if (c == '<' || c == '>' || c == '&') {
      line += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
    } else {
      if (starts_block || (!inside_word && std::string_view("\\`*_[]|~#$").find(c) != std::string_view::npos))
        line += '\\';
      line += c;
    }
    if (c == '@' || c == '#' || std::string_view(text).substr(at).starts_with("://") || line.ends_with("www"))
      line += "&#8203;";
  }
  return line;
}

std::string fenced(const Strings& lines) {
  std::string body;
  for (const std::string& line : lines) body += printable(line) + "\n";
  size_t longest = 2;
  size_t run = 0;
  for (const char c : body) longest = std::max(longest, run = c == '`' ? run + 1 : 0);
  const std::string fence(longest + 1, '`');
  return "\n" + fence + "\n" + body + fence + "\n";
}

std::string table(const std::vector<Strings>& rows, std::string_view alignment) {
  if (rows.size() < 2) return "";
  std::string text = "\n";
  for (size_t index = 0; index < std::min(rows.size(), max_rows + 1); ++index) {
    for (const std::string& cell : rows[index]) text += "| " + escaped(cell) + " ";
    text += "|\n";
    for (const char side : index == 0 ? alignment : "") text += side == 'r' ? "|--:" : "|---";
    if (index == 0) text += "|\n";
  }
  return rows.size() > max_rows + 1 ? text + fmt::format("\nAnd {} more.\n", rows.size() - max_rows - 1) : text;
}

std::string heading(std::string_view title) {
  return "\n### " + escaped(title) + "\n";
}

}  // namespace grinder::markup
