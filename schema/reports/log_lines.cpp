#include "schema/reports/log_lines.hpp"

#include <algorithm>
#include <cctype>

#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

const Pattern absolute_path{R"((?:^|[\s"'`(\[=<]|file://)(/[^\s"'`:,;()\[\]<>]+))"};
const Pattern stable_path{R"(^/(?:usr|etc|bin|sbin|lib|lib64)/|^/dev/[a-z]+$)"
                          R"(|\.(?:c|cc|cpp|cxx|h|hh|hpp|java|kt|scala|py|go|rs|[cm]?js|ts|sh|pl|pm|t|rb)$)"};
// Varying text that need not hold a digit.
const Pattern wordy_value{R"(\b(?:[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12})"
                          R"(|tmp\.[[:alnum:]]{6,}|\.tmp[[:alnum:]]{6}|tmp[a-z0-9_]{8})"
                          R"(|(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +)?(?:\d+[ -])?)"
                          R"((?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[ -]+\d+|\d\d [AP]M)"
                          R"(|\d+ ?(?:[num\xb5]|\xc2\xb5)?s|\d+ ?[kKMG]i?B)\b)"};
// Decimals, dates and lists of any length are one value.
const Pattern run_of_values{R"((?:\B[-+])?\bN(?:[-+.,:/ ]+N)*\b)"};

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_word_byte(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0;
}

// A word keeps its letters only when they look like a name with a counter, as "worker3".
void append_masked_word(std::string& line, std::string_view word) {
  const bool hex = word.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
  const auto letters = static_cast<size_t>(std::find_if(word.begin(), word.end(), is_digit) - word.begin());
  if (letters == word.size()) {
    line += hex && word.size() >= 6 ? "N" : word;
    return;
  }
  const std::string_view stem = word.substr(0, letters);
  const bool counter = word.find_first_not_of("0123456789", letters) == std::string_view::npos;
  if (counter && !hex) line += stem;
  line += 'N';
}

std::string with_masked_paths(std::string_view line) {
  std::string result;
  while (line.find('/') != std::string_view::npos) {
    const Match match = absolute_path.first_in(line);
    if (!match) break;
    const std::string_view path = match[1];
    result += line.substr(0, path.data() - line.data());
    result += stable_path.found_in(path) ? path.substr(path.rfind('/') + 1) : "<path>";
    line = match.after;
  }
  return result.append(line);
}

}  // namespace

std::string plain_text(std::string_view bytes) {
  std::string text = without_escapes(bytes);
  if (text.find('\r') == std::string::npos) return text;
  size_t size = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool ends_line = i + 1 == text.size() || text[i + 1] == '\n' || text[i + 1] == '\r';
    if (text[i] != '\r') {
      text[size++] = text[i];
    } else if (!ends_line) {
      text[size++] = '\n';
    }
  }
  text.resize(size);
  return text;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

std::string masked(std::string_view line) {
  const std::string text = wordy_value.replaced(with_masked_paths(trimmed(line).substr(0, compared_bytes)), "0");
  std::string result;
  for (auto at = text.begin(); at != text.end();) {
    const auto word_end = std::find_if_not(at, text.end(), is_word_byte);
    if (word_end != at) {
      append_masked_word(result, {at, word_end});
      at = word_end;
      continue;
    }
    // Columns are padded to the width of their numbers.
    const char c = *at == '\t' ? ' ' : *at;
    if (c != ' ' || !(result.ends_with(' ') || result.ends_with('['))) result += c;
    ++at;
  }
  return run_of_values.replaced(std::move(result), "N");
}

}  // namespace grinder
