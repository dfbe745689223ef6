#pragma once

#include <string_view>

#include "coordinator/steps/step_result.hpp"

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

// Whether a message says enough to know its cause by. "assert 1 == 2" does not.
bool is_telling(std::string_view message);

// Their messages must be of one kind, and if that says little they must have come from one line.
bool are_reports_alike(std::string_view message, const ReportedFailure& report, std::string_view other_message,
                       std::string_view other_text);

// Some runners report code that does not compile or load as a failed case.
bool is_build_error(std::string_view text);

}  // namespace grinder
