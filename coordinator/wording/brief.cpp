#include "coordinator/wording/brief.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/wording/summary.hpp"

namespace grinder {
namespace {

constexpr int64_t open_comparisons_spelled_out = 2;

bool is_open_comparison(const Statement& statement) {
  return statement.topic == Statement::Topic::comparison && statement.weight == Statement::Weight::no_evidence;
}

Strings details_among(const std::vector<Statement>& statements) {
  const int64_t open = std::count_if(statements.begin(), statements.end(), is_open_comparison);
  const bool sums_them_up = open > open_comparisons_spelled_out;
  Strings details;
  for (const Statement& statement : statements) {
    const bool is_detail =
        statement.weight != Statement::Weight::answer && statement.weight != Statement::Weight::detail;
    if (is_detail && !(sums_them_up && is_open_comparison(statement))) details.push_back(statement.text);
  }
  if (sums_them_up)
    details.push_back(fmt::format("For {} variants there is no evidence yet of a change from the baseline.", open));
  return details;
}

}  // namespace

Brief brief_of(const GrindFacts& grind, const Conclusions& conclusions) {
  std::vector<Statement> statements = statements_of(conclusions);
  std::stable_sort(statements.begin(), statements.end(),
                   [](const Statement& a, const Statement& b) { return a.weight < b.weight; });
  const bool has_answer = !statements.empty() && statements[0].weight == Statement::Weight::answer;
  Brief brief{has_answer ? statements[0].text : summary_of(grind), details_among(statements)};
  const bool leads_with_cases = has_answer && statements[0].topic == Statement::Topic::cases;
  if (leads_with_cases || (conclusions.ladder && grind.record.state != GrindState::done))
    brief.details.insert(brief.details.begin(), summary_of(grind));
  const auto leads_on = [](const Statement& statement) {
    return statement.step && statement.weight != Statement::Weight::detail;
  };
  if (const auto first = std::find_if(statements.begin(), statements.end(), leads_on); first != statements.end()) {
    brief.step = first->step;
  } else if (conclusions.commonest_failure) {
    brief.step = *conclusions.commonest_failure;
  }
  return brief;
}

}  // namespace grinder
