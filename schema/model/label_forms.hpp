#pragma once

#include <string_view>

#include "schema/base/text.hpp"

// The short forms by which build farms know detected labels: ub18 for os=ubuntu18.04, x86 for arch=x86_64.
namespace grinder {

struct Synonym {
  std::string_view name;
  std::string_view short_form;
};

Strings short_forms(const Strings& labels);

// What a label in either form tells: "arch", "os", the KEY of KEY=VALUE, or nothing.
std::string_view kind_of(std::string_view label);

// With two digits, as in "ub18".
bool is_prefix_and_number(std::string_view label, std::string_view prefix);

}  // namespace grinder
