#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/test_runners/reading.hpp"
#include "agent/test_runners/runner.hpp"
#include "schema/reports/log_lines.hpp"

// What the runners' files share for taking a log apart.
namespace grinder {

// More are not read, so that a log full of failures costs no more than a few do.
inline constexpr size_t max_failed_cases = 1000;

// The matches of a pattern, up to that limit.
std::vector<Match> matches_of(const Pattern& pattern, std::string_view text);

// A case for each heading, whose first group that matched is its name. Its output runs to the next heading or to `end`.
FailedCases cases_under(const Pattern& heading, const Pattern& end, std::string_view text);

// What follows the first match; nothing if there is none.
std::string_view text_after(const Pattern& start, std::string_view text);
// What precedes the first match; all if there is none.
std::string_view text_before(const Pattern& end, std::string_view text);
std::string_view first_line_of(std::string_view text);
std::string dedented(std::string_view text);

// The first match for a path and a line whose path is no library's, or no match.
Match first_own_place(const Pattern& place, const Pattern& library_path, std::string_view text);
// A failed check, at a place that is a match for a path and a line, or no match.
Cause failure_at(const FailedCase& failure, const Match& place, std::string_view message);
// An exception, which goes by its case's name unless its stack names a function of the program's own.
Cause thrown_in(const FailedCase& failure, Cause exception);
// For the runners of JavaScript: an error's words, and then Node's frames.
Cause javascript_failure(const FailedCase& failure);
// For the runners of the JVM.
Cause java_failure(const FailedCase& failure);

}  // namespace grinder
