// The input is a label expression, and also a single label to be quoted.
#include <algorithm>

#include "schema/model/label_expression.hpp"
#include "tests/fuzz/support.hpp"

namespace grinder::fuzz {
namespace {

constexpr size_t max_typed_bytes = 4096;
constexpr int max_depth = 64;

// One bit for each machine that can be made of the labels a, b and c.
uint8_t truth_table(const LabelExpression& expression) {
  static const std::vector<Machine> machines = {{"m", {}}, {"m", {"a"}}, {"m", {"b"}},     {"m", {"a", "b"}},
                                                {"c", {}}, {"c", {"a"}}, {"c", {}, {"b"}}, {"c", {"a", "b"}}};
  unsigned table = 0;
  for (const Machine& machine : machines) table = table << 1 | (expression.matches(machine) ? 1 : 0);
  return static_cast<uint8_t>(table);
}

uint8_t truth_table(const std::string& text) {
  return truth_table(LabelExpression::parse(text));
}

int deepest_nesting(std::string_view text) {
  int depth = 0;
  int deepest = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (quoted && text[i] == '\\') {
      ++i;
    } else if (text[i] == '"') {
      quoted = !quoted;
    } else if (!quoted) {
      depth += (text[i] == '(' ? 1 : 0) - (text[i] == ')' ? 1 : 0);
      deepest = std::max(deepest, depth);
    }
  }
  return deepest;
}

void check_expression(std::string_view text) {
  const auto typed = accepted([&] {
    check_typed_expression(text);
    return true;
  });
  require(typed.has_value() == (text.size() <= max_typed_bytes), "a typed expression is within its limit");
  const auto expression = accepted([&] { return LabelExpression::parse(text); });
  if (!expression) return;
  const int depth = deepest_nesting(text);
  require(depth <= max_depth, "an expression is not nested too deep");
  if (depth == max_depth) return;

  static const uint8_t a = truth_table("a");
  static const uint8_t b = truth_table("b");
  const uint8_t table = truth_table(*expression);
  const std::string whole = "(" + std::string(text) + ")";
  require(truth_table("!" + whole) == static_cast<uint8_t>(~table), "! inverts");
  require(truth_table("a||" + whole + "&&b") == (a | (table & b)), "&& binds tighter than ||");
  require(truth_table(whole + "->a<->b") == static_cast<uint8_t>(~((~table | a) ^ b)), "-> binds tighter than <->");
}

void check_quoting(const std::string& label) {
  if (!accepted([&] { return parse_name(Field(Json(label))); })) return;
  const std::string quoted = quote_label(label);
  const LabelExpression expression = LabelExpression::parse(quoted + "&&(" + quoted + ")");
  require(expression.matches({.name = label}), "a quoted label matches its machine");
  require(!expression.matches({.name = label + "x"}), "a quoted label matches no other machine");
}

}  // namespace
}  // namespace grinder::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace grinder::fuzz;
  check_expression(as_text(data, size));
  check_quoting(std::string(as_text(data, size)));
  return 0;
}
