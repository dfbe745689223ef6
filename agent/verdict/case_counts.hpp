#pragma once

#include <string>
#include <vector>

#include "agent/verdict/judge.hpp"

namespace grinder {

// Whether the file is a report, or has to be one. Tests may leave any XML in their output directory.
bool must_be_report(const ReportFile& file);

// How a case counts, which is not always what its report says.
CaseResult counted_result(const TestCase& test);

template <class Counts>
void add_result(Counts& counts, CaseResult result, size_t times = 1) {
  (result == CaseResult::failed    ? counts.failed
   : result == CaseResult::skipped ? counts.skipped
                                   : counts.passed) += static_cast<int64_t>(times);
}

// Sets `tests` to the sum of the reports, and warns of a file that was ignored.
void count_cases(const std::vector<ReportFile>& reports, Judgement& judgement);

}  // namespace grinder
