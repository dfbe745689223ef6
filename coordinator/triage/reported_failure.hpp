#pragma once

#include <string_view>

#include "coordinator/hunting/step_result.hpp"

// Whether two failures are of one kind, when one of them is known only from a CI build's report.
namespace grinder {

struct ReportedFailure {
  std::string words;  // Without what varies from run to run.
  Strings places;     // "cart.py:12"
};

ReportedFailure reported_failure(std::string_view text);

// Whether a run that failed in this way could have left that report. Lines count only if the run was of the report's
// own commit. A report that says nothing fits every failure.
bool fits_report(const FailureKind& kind, const ReportedFailure& report, bool is_same_commit);

// Equal for two reports' messages if they differ only in numbers, paths and the like.
std::string kind_of_message(std::string_view message);

// Some runners report code that does not compile or load as a failed case.
bool is_build_error(std::string_view text);

}  // namespace grinder
