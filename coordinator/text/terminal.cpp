#include "coordinator/text/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "schema/base/files.hpp"

namespace grinder {

bool is_terminal(int fd) {
  return isatty(fd) != 0 && from_environment("TERM") != "dumb";
}

Style Style::for_stream(int fd) {
  Style style;
  style.enabled_ = is_terminal(fd) && from_environment("NO_COLOR").empty();
  return style;
}

std::string Style::paint(const char* code, const std::string& text) const {
  return enabled_ ? "\x1b[" + std::string(code) + "m" + text + "\x1b[0m" : text;
}

size_t terminal_width(int fd) {
  winsize size{};
  return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

size_t display_width(std::string_view text) {
  const std::string plain = without_escapes(text);
  return std::count_if(plain.begin(), plain.end(), [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
}

std::string table(const std::vector<Strings>& rows, std::string_view alignment, const Style& style) {
  std::vector<size_t> widths(alignment.size());
  for (const Strings& row : rows) {
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], display_width(row[column]));
  }
  std::string text;
  for (const Strings& row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - display_width(row[column]), ' ');
      if (widths[column] > 0) line += (alignment[column] == 'r' ? padding + row[column] : row[column] + padding) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += (&row == rows.data() ? style.dim(line) : line) + "\n";
  }
  return text;
}

void print(std::string_view text) {
  write_all(STDOUT_FILENO, text);
}

void tell(const std::string& line) {
  std::fputs((line + "\n").c_str(), stderr);
}

}  // namespace grinder
