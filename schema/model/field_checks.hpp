#pragma once

#include "schema/base/field.hpp"

// What the fields of a spec may hold. Each function gives the value in the form that is stored, or throws BadInput.
namespace grinder::check {

template <int64_t low, int64_t high>
Json integer(const Field& field) {
  return field.integer(low, high);
}

Json flag(const Field& field);
Json text(const Field& field);
Json title(const Field& field);
// One item may stand for a list of one.
Json list(const Field& field);
// The lines of a file.
Json lines(const Field& field);
// Both give seconds.
Json duration(const Field& field);
Json duration_or_zero(const Field& field);
Json command(const Field& field);
Json expression(const Field& field);
Json spread(const Field& field);
Json tool(const Field& field);
Json parameters(const Field& field);
Json variable_names(const Field& field);
Json harness(const Field& field);
Json sources(const Field& field);
Json target_name(const Field& field);
Json search(const Field& field);
Json stop_rules(const Field& field);
Json environment(const Field& field);
Json blob(const Field& field);
Json pins(const Field& field);
Json downloads(const Field& field);
// Text that reaches git as an argument, and so must not look like an option.
Json git_word(const Field& field);

}  // namespace grinder::check
