#include "schema/model/label_expression.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "schema/base/error.hpp"

namespace grinder {
namespace {

constexpr int max_depth = 64;
// Jenkins lets a line break be part of a bare label. That is never what its author meant, so here it is a blank.
constexpr std::string_view blanks = " \t\r\n";
constexpr std::string_view not_in_bare_labels = " \t\r\n&|!<>()\"'";

}  // namespace

class ExpressionParser {
 public:
  explicit ExpressionParser(std::string_view text) : text_(text) {}

  LabelExpression parse() {
    equivalence();
    if (at_ < text_.size()) expected("&&, || or the end");
    return std::move(expression_);
  }

 private:
  using Operation = LabelExpression::Operation;

  void chain(std::string_view symbol, Operation operation, void (ExpressionParser::*operand)()) {
    (this->*operand)();
    while (accept(symbol)) {
      (this->*operand)();
      emit(operation);
    }
  }

  void equivalence() { chain("<->", Operation::same, &ExpressionParser::implication); }
  void disjunction() { chain("||", Operation::either, &ExpressionParser::conjunction); }
  void conjunction() { chain("&&", Operation::both, &ExpressionParser::negation); }

  void implication() {
    disjunction();
    if (!accept("->")) return;
    disjunction();
    emit(Operation::implies);
    if (text_.substr(at_).starts_with("->")) expected("parentheses, since -> does not chain,");
  }

  void negation() {
    const bool negated = accept("!");
    if (accept("(")) {
      if (++depth_ > max_depth) throw BadInput("", fmt::format("a label expression may be nested {} deep", max_depth));
      equivalence();
      if (!accept(")")) expected("a closing parenthesis");
      --depth_;
    } else {
      emit(Operation::label, accept("\"") ? quoted_label() : bare_label());
    }
    if (negated) emit(Operation::negate);
  }

  std::string bare_label() {
    size_t end = std::min(text_.find_first_of(not_in_bare_labels, at_), text_.size());
    if (end > at_ && text_.substr(end - 1).starts_with("->")) --end;
    if (end == at_) expected("a label");
    const size_t start = std::exchange(at_, end);
    return std::string(text_.substr(start, end - start));
  }

  std::string quoted_label() {
    constexpr std::string_view escapes = "btnfr\"'\\";
    constexpr std::string_view meanings = "\b\t\n\f\r\"'\\";
    std::string label;
    for (;; ++at_) {
      if (at_ == text_.size() || text_[at_] == '\n' || text_[at_] == '\r') expected("a closing quote");
      if (text_[at_] == '"') break;
      if (text_[at_] != '\\') {
        label += text_[at_];
        continue;
      }
      const size_t escape = ++at_ < text_.size() ? escapes.find(text_[at_]) : std::string_view::npos;
      if (escape == std::string_view::npos) expected(R"(one of b t n f r " ' \ after the backslash)");
      label += meanings[escape];
    }
    ++at_;
    return label;
  }

  bool accept(std::string_view symbol) {
    at_ = std::min(text_.find_first_not_of(blanks, at_), text_.size());
    if (!text_.substr(at_).starts_with(symbol)) return false;
    at_ += symbol.size();
    return true;
  }

  void emit(Operation operation, std::string label = "") {
    expression_.postfix_.push_back({operation, std::move(label)});
  }

  [[noreturn]] void expected(std::string_view what) const {
    const std::string found = at_ == text_.size() ? "the end" : "\"" + shortened(text_.substr(at_), 20) + "\"";
    throw BadInput("", fmt::format("expected {} at position {}, found {}", what, at_ + 1, found));
  }

  std::string_view text_;
  size_t at_ = 0;
  int depth_ = 0;
  LabelExpression expression_;
};

LabelExpression LabelExpression::parse(std::string_view text) {
  return ExpressionParser(text).parse();
}

void check_typed_expression(std::string_view text) {
  if (text.size() > 4096) throw BadInput("on", "the limit for a label expression is 4 KiB");
}

LabelExpression LabelExpression::nobody() {
  return parse("any && !any");
}

bool LabelExpression::matches(const Machine& machine) const {
  std::vector<bool> values;
  const auto pop = [&] {
    const bool top = values.back();
    values.pop_back();
    return top;
  };
  for (const auto& [operation, label] : postfix_) {
    const bool right = operation == Operation::label ? machine.answers_to(label) : pop();
    switch (operation) {
      case Operation::label: values.push_back(right); break;
      case Operation::negate: values.push_back(!right); break;
      case Operation::both: values.push_back(pop() && right); break;
      case Operation::either: values.push_back(pop() || right); break;
      case Operation::implies: values.push_back(!pop() || right); break;
      case Operation::same: values.push_back(pop() == right); break;
    }
  }
  return values.empty() || values.back();
}

std::string quote_label(std::string_view label) {
  if (!label.empty() && label.find_first_of(not_in_bare_labels) == std::string_view::npos) return std::string(label);
  std::string quoted = "\"";
  for (const char c : label) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + "\"";
}

}  // namespace grinder
