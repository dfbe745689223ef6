#pragma once

#include <string>
#include <string_view>

#include "agent/test_runners/runner.hpp"
#include "schema/base/text.hpp"

// Questions about a whole log, put to the runners that wrote it.
namespace grinder {

// Plain text, without the prefixes and wrappings of harnesses, and without the frames of runners.
std::string readable_output(std::string_view bytes);

// The innermost program that a launcher says has failed. It has no name if there is none.
FailedCase failed_program(std::string_view log, const Runners& runners);
// For such a program, if its output shows no failure of a known kind.
Cause failure_of_program(const FailedCase& program);

// The failure that a framework reports. Of several, it is the same one in every run.
MaybeCause framework_failure(std::string_view log, const Runners& runners);
MaybeCause failure_in_report(std::string_view detail);

// The case that was announced last and has no verdict, or "".
std::string running_case(std::string_view log, const Runners& runners);

bool only_lists_tests(const Strings& command);

// The start of a message on one line, up to any stack or listing of source.
std::string opening_words(std::string_view text);

}  // namespace grinder
