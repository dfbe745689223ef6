#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace grinder::fuzz {

// libFuzzer saves the input of a process that aborts.
inline void require(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "This does not hold: %s\n", property);
  std::abort();
}

// Nothing if `parse` refuses its input. Any exception other than BadInput is a finding.
template <class Parse>
auto accepted(Parse parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const BadInput& error) {
    require(*error.what() != '\0', "a refusal gives a reason");
    return std::nullopt;
  }
}

inline bool is_printable_line(const std::string& text, size_t max_bytes) {
  return text.size() <= max_bytes && printable(text) == text;
}

// The same text as an editor on Windows saves it.
inline std::string with_crlf(std::string_view text) {
  std::string saved;
  for (const char c : text) {
    if (c == '\n') saved += '\r';
    saved += c;
  }
  return saved;
}

inline std::string_view as_text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace grinder::fuzz
