#include "schema/model/label_forms.hpp"

#include <array>

namespace grinder {
namespace {

constexpr auto arch_short_forms = std::to_array<Synonym>(
    {{"x86_64", "x86"}, {"i686", "x86"}, {"s390x", "s390x"}, {"ppc64le", "ppcle"}, {"aarch64", "arm64"}});

Strings short_forms_of(std::string_view label) {
  const size_t equals = label.find('=');
  if (equals == std::string_view::npos || equals + 1 == label.size()) return {};
  const std::string_view kind = label.substr(0, equals);
  const std::string value(label.substr(equals + 1));
  if (kind == "os" && value.starts_with("ubuntu") && value.size() >= 8) return {"ub" + value.substr(6, 2)};
  if ((kind == "cpu" && is_prefix_and_number(value, "z")) || (kind == "os" && is_prefix_and_number(value, "ub")))
    return {value};
  if (kind != "arch") return {};
  Strings forms = {value};
  for (const auto& [name, short_form] : arch_short_forms) {
    if (value == name) forms.emplace_back(short_form);
  }
  return forms;
}

}  // namespace

Strings short_forms(const Strings& labels) {
  Strings forms;
  for (const std::string& label : labels) {
    for (std::string& form : short_forms_of(label)) forms.push_back(std::move(form));
  }
  return forms;
}

std::string_view kind_of(std::string_view label) {
  if (is_prefix_and_number(label, "ub")) return "os";
  if (is_prefix_and_number(label, "z")) return "cpu";
  for (const auto& [name, short_form] : arch_short_forms) {
    if (label == name || label == short_form) return "arch";
  }
  return label.find('=') == std::string_view::npos ? "" : label.substr(0, label.find('='));
}

bool is_prefix_and_number(std::string_view label, std::string_view prefix) {
  return label.starts_with(prefix) && label.size() == prefix.size() + 2 && to_integer(label.substr(prefix.size()));
}

}  // namespace grinder
