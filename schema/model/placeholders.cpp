#include "schema/model/placeholders.hpp"

#include <fmt/core.h>

#include "schema/base/error.hpp"

namespace grinder {

std::string expand(std::string_view text, const PlaceholderValues& values) {
  std::string result;
  for (size_t close = 0; (close = text.find("}}")) != std::string_view::npos; text.remove_prefix(close + 2)) {
    const size_t open = text.rfind("{{", close);
    const auto value = open == std::string_view::npos ? std::nullopt : values(text.substr(open + 2, close - open - 2));
    result += value ? std::string(text.substr(0, open)) + *value : text.substr(0, close + 2);
  }
  return result += text;
}

std::optional<std::string> label_placeholder(std::string_view name, const Machine& machine) {
  constexpr std::string_view prefix = "label:";
  if (!name.starts_with(prefix)) return std::nullopt;
  const std::string_view key = name.substr(prefix.size());
  if (auto value = machine.label_value(key)) return value;
  throw BadInput("", fmt::format("{} has no label {}=... for {{{{{}}}}}", machine.name, key, name));
}

std::string expand_labels(std::string_view text, const Machine& machine) {
  return expand(text, [&](std::string_view name) { return label_placeholder(name, machine); });
}

}  // namespace grinder
