#include "schema/base/text.hpp"

#include <algorithm>
#include <boost/nowide/utf/convert.hpp>
#include <cctype>
#include <charconv>
#include <cstdlib>

namespace grinder {

std::string valid_utf8(std::string_view bytes) {
  return boost::nowide::utf::convert_string<char>(bytes.data(), bytes.data() + bytes.size());
}

std::string without_escapes(std::string_view bytes) {
  std::string text;
  while (true) {
    const size_t start = bytes.find("\x1b[");
    text += bytes.substr(0, start);
    if (start == std::string_view::npos) return text;
    size_t end = start + 2;
    while (end < bytes.size() && bytes[end] >= ' ' && bytes[end] <= '?') ++end;
    if (end < bytes.size() && bytes[end] >= '@' && bytes[end] <= '~') ++end;
    bytes.remove_prefix(end);
  }
}

std::string printable(std::string_view bytes) {
  const std::string text = valid_utf8(without_escapes(bytes));
  std::string line;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const bool wide_control = byte == 0xc2 && static_cast<unsigned char>(text[i + 1]) < 0xa0;
    if (wide_control) ++i;
    line += (wide_control || byte < ' ' || byte == 0x7f) ? ' ' : text[i];
  }
  return line;
}

std::string shortened(std::string_view text, size_t limit) {
  if (text.size() <= limit) return std::string(text);
  size_t end = limit - std::min<size_t>(limit, 3);
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xc0) == 0x80) --end;
  return std::string(text.substr(0, end)) + "...";
}

std::string_view without_bom(std::string_view text) {
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (true) {
    const size_t end = text.find(separator);
    parts.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

bool is_among(std::string_view word, std::string_view words) {
  const auto all = split(words, ' ');
  return std::find(all.begin(), all.end(), word) != all.end();
}

bool is_any_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string whole;
  for (const std::string& part : parts) {
    if (&part != parts.data()) whole += separator;
    whole += part;
  }
  return whole;
}

std::string list_some(const Strings& items, size_t most) {
  if (items.size() <= most) return join(items, ", ");
  const Strings shown(items.begin(), items.begin() + static_cast<ptrdiff_t>(most));
  return join(shown, ", ") + " and " + std::to_string(items.size() - most) + " more";
}

std::string with_commas(int64_t number) {
  std::string digits = std::to_string(number);
  const size_t sign = number < 0 ? 1 : 0;
  for (size_t end = digits.size(); end > sign + 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string count_of(int64_t count, std::string_view noun) {
  return with_commas(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

std::optional<int64_t> to_integer(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

bool is_posix_shell(std::string_view program) {
  return is_any_of(program, {"sh", "bash", "dash", "ash", "ksh", "mksh", "zsh"});
}

std::string shell_words(const Strings& words) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=/.,:@%").find(static_cast<char>(c)) != std::string_view::npos;
  };
  Strings quoted;
  for (const std::string& word : words) {
    if (!word.empty() && std::all_of(word.begin(), word.end(), plain)) {
      quoted.push_back(word);
      continue;
    }
    std::string text = "'";
    for (const char c : word) text += c == '\'' ? std::string("'\\''") : std::string(1, c);
    quoted.push_back(text + "'");
  }
  return join(quoted, " ");
}

std::string from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace grinder
