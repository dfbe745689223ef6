#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/verdict/judge.hpp"

namespace grinder {

// One start of a case, from a report or from its runner. It points into the evidence.
struct RunCase {
  std::string name;
  CaseResult result = CaseResult::passed;
  std::string_view detail;
  const CaseRecord* record = nullptr;  // Null if only a report has it.

  bool is_unfinished() const { return record != nullptr && record->is_unfinished; }
};

// Each once, in the order in which they started. A report's names and results come first, since it was asked for.
std::vector<RunCase> cases_of(const Evidence& evidence);

// Sets `cases`, with the signatures of their failures, and `tests` if no report gave that.
void list_cases(const Evidence& evidence, const std::vector<RunCase>& cases, Judgement& judgement);

// What a run that is judged by this failed or retried case is. Nothing that other cases did has a part in it.
Judgement failure_of_case(const Evidence& evidence, const RunCase& test);

}  // namespace grinder
