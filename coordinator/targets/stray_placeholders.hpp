#pragma once

#include "schema/base/json.hpp"
#include "schema/base/text.hpp"

// A {{NAME}} that nothing fills in reaches the test as text, and the test may well pass with it.
namespace grinder {

// Where there are no parameters to misspell, braces are more likely meant for the command's own templates.
enum class Strays : uint8_t { all, near_misses };

// A warning for each in the fields of a spec, with the nearest name that would be filled in.
Strings stray_placeholder_warnings(const Json& fields, const Strings& parameters, Strays wanted);

}  // namespace grinder
