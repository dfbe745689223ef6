#include "agent/test_runners/sections.hpp"

namespace grinder::runners::unittest {
namespace {

FailedCases failed_cases(std::string_view log) {
  static const Pattern heading{R"(^={70}\n(?:FAIL|ERROR|UNEXPECTED SUCCESS): (.*)\n)"};
  static const Pattern end{R"(^-{70}\nRan \d+ test)"};
  return cases_under(heading, end, log);
}

Cause explain(const FailedCase& failure) {
  const MaybeCause exception = first_python_exception(failure.output);
  return exception ? thrown_in(failure, *exception) : failure_at(failure, {}, failure.output);
}

std::string running_case(std::string_view log) {
  static const Pattern open{R"(^(\w+) \(\S+\) \.\.\. \n?\z)"};
  return open.first_in(log).text(1);
}

const KnownRunner runner{{
    .name = "unittest",
    .if_empty = "check -k and the names that it is given, and why tests are skipped (-v)",
    .signs =
        {
            // A class that is skipped as a whole is among the skipped, but not in the total.
            {Says::hints_pass, R"(s*[.x][.sx]*$|(?:.* \.\.\. )?(?:ok|expected failure)$)"},
            {Says::nothing_ran, R"(Ran 0 tests in [\d.]+s$|NO TESTS RAN)", {0, 5}},
            {Says::total, R"(Ran (\d+) tests? in [\d.]+s$)"},
            {Says::skipped, R"(OK(?: \(skipped=(\d+).*| \(expected.*)?$)"},
            {Says::failed, R"(FAILED \((?:failures|errors|unexpected successes|skipped=\d+, unexpected successes)=)"},
            {Says::mid_run, R"(test\w* \(\S+\) \.\.\. $)"},
            {Says::not_started, R"(.* -m unittest: error: )", {2}},
            {Says::is_here, R"((?:FAIL|ERROR): \w+ \(\S+\))"},
        },
    .failed_cases = failed_cases,
    .explain = explain,
    .running_case = running_case,
}};

}  // namespace
}  // namespace grinder::runners::unittest
