#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace grinder {

using Strings = std::vector<std::string>;

// Bytes as text: whatever is not UTF-8 becomes U+FFFD.
std::string valid_utf8(std::string_view bytes);

// Text without its terminal escape sequences, such as colours.
std::string without_escapes(std::string_view bytes);

// Untrusted bytes as one line that is safe on a terminal.
std::string printable(std::string_view bytes);

// At most `limit` bytes, ending in "..." if anything was cut, and never in half a character.
std::string shortened(std::string_view text, size_t limit);

std::string_view without_bom(std::string_view text);
std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const Strings& parts, std::string_view separator);

// `words` are separated by spaces.
bool is_among(std::string_view word, std::string_view words);
bool is_any_of(std::string_view word, std::initializer_list<std::string_view> words);

// "a, b, c and 4 more"
std::string list_some(const Strings& items, size_t most);

// "1 run", "1,200 runs"
std::string count_of(int64_t count, std::string_view noun);
std::string with_commas(int64_t number);

// The whole of `text` as a decimal integer.
std::optional<int64_t> to_integer(std::string_view text);

// `program` is a name without a directory.
bool is_posix_shell(std::string_view program);

// Words as a POSIX shell would need them typed.
std::string shell_words(const Strings& words);

// The value of an environment variable; empty when it is not set.
std::string from_environment(const char* name);

}  // namespace grinder
