#pragma once

#include <string>
#include <vector>

#include "schema/base/text.hpp"

namespace grinder {

// Colours text if that stream is a terminal and NO_COLOR is not set.
class Style {
 public:
  static Style for_stream(int fd);

  std::string bold(const std::string& text) const { return paint("1", text); }
  std::string dim(const std::string& text) const { return paint("2", text); }
  std::string bad(const std::string& text) const { return paint("31", text); }
  std::string good(const std::string& text) const { return paint("32", text); }
  std::string doubtful(const std::string& text) const { return paint("33", text); }

 private:
  std::string paint(const char* code, const std::string& text) const;

  bool enabled_ = false;
};

// One that can redraw a line.
bool is_terminal(int fd);
size_t terminal_width(int fd);
size_t display_width(std::string_view text);

// Columns padded to fit, the first row as the heading. `alignment` has an l or an r for each column.
std::string table(const std::vector<Strings>& rows, std::string_view alignment, const Style& style);

// Throws std::system_error if stdout cannot be written.
void print(std::string_view text);
void tell(const std::string& line);  // On stderr.

}  // namespace grinder
