#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "schema/model/machine.hpp"

namespace grinder {

// The placeholders that grinder fills in itself, with spaces between. {{case}} is one too, unless a parameter has that
// name.
inline constexpr std::string_view own_placeholders = "run seed out tmp port slot jit value items";

using PlaceholderValues = std::function<std::optional<std::string>(std::string_view name)>;

// Replaces each {{name}} that has a value. Others stay, since commands use braces too (docker's {{.Id}}).
// What is put in is not searched again.
std::string expand(std::string_view text, const PlaceholderValues& values);

// Whether a program could take the word for an option, or for a file of options.
inline bool starts_like_option(std::string_view word) {
  return word.find_first_of("-+@") == 0;
}

// The value of {{label:KEY}}; nothing for other names. Throws BadInput if the machine has no such label.
std::optional<std::string> label_placeholder(std::string_view name, const Machine& machine);

std::string expand_labels(std::string_view text, const Machine& machine);

}  // namespace grinder
