#pragma once

#include <map>
#include <string>
#include <string_view>

#include "schema/base/field.hpp"

// A grind's parameters: variables for its set-up and test, and the values of {{KEY}} in its fields.
namespace grinder {

using Parameters = std::map<std::string, std::string>;

inline constexpr size_t max_parameter_bytes = 64 << 10;

// Letters, digits and _, as a shell can read it.
bool is_variable_name(std::string_view name);
// Why a parameter cannot have this name, or nothing.
std::string problem_with_parameter(std::string_view name);
// Numbers and booleans are taken as their text. Throws BadInput.
Parameters parse_parameters(const Field& field);

std::string with_parameters(std::string_view text, const Parameters& parameters);

// Throws BadInput if {{KEY}} stands in text that a shell will read, where a value could become a command.
// `fields` are those of one variant, with all that it inherits.
void check_no_parameter_in_shell_text(const Json& fields, const Parameters& parameters);

}  // namespace grinder
