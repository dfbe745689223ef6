#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "schema/base/json.hpp"

// The options that describe a grind, and how they become spec fields.
namespace grinder {

struct GrindOption {
  enum class Kind : uint8_t { text, integer, flag, list, pairs, each, next_variant, ladder, flag_or_value };

  std::string_view names;
  std::string_view value_name;
  Kind kind;
  std::string_view field;  // "stop.failures" is a member of "stop".
  std::string_view help;

  // With its dashes.
  std::string long_name() const;
  // Whether it describes the variant when it follows --vs.
  bool is_per_variant() const;
};

std::span<const GrindOption> grind_options();

struct GivenOption {
  const GrindOption* option;
  std::string value;
};

// In the order given: what follows --vs NAME belongs to that variant. Throws BadInput, naming the option.
Json fields_from(const std::vector<GivenOption>& options);

}  // namespace grinder
