#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "schema/model/machine.hpp"

namespace grinder {

// Jenkins' label expressions. Tightest first: ( ), !, &&, ||, ->, <->. Matching is exact and case-sensitive.
// Jenkins takes text that does not parse as one label, which then waits for ever; here it is an error.
class LabelExpression {
 public:
  // Matches every agent.
  LabelExpression() = default;

  // Throws BadInput with the position. The limit is 64 levels of parentheses.
  static LabelExpression parse(std::string_view text);

  // Matches no agent.
  static LabelExpression nobody();

  bool matches(const Machine& machine) const;

 private:
  friend class ExpressionParser;

  enum class Operation : uint8_t { label, negate, both, either, implies, same };
  struct Step {
    Operation operation;
    std::string label;
  };

  std::vector<Step> postfix_;
};

// A label as it must be written in an expression.
std::string quote_label(std::string_view label);

// Throws BadInput past 4 KiB. The lists of agents that the coordinator makes for a rerun may be as long as a spec.
void check_typed_expression(std::string_view text);

}  // namespace grinder
