#pragma once

#include <string>
#include <vector>

#include "agent/verdict/judge.hpp"

namespace grinder {

// Whether the file is a report, or has to be one. Tests may leave any XML in their output directory.
bool must_be_report(const ReportFile& file);

// How a case counts, which is not always what its report says.
CaseResult counted_result(const TestCase& test);

// Sets `tests` and `cases` to the sum of the reports, and warns of what was left out.
void count_cases(const std::vector<ReportFile>& reports, Judgement& judgement);

}  // namespace grinder
