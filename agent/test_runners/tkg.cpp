#include "agent/test_runners/sections.hpp"

// The makefiles that run the tests of AQAvit and OpenJ9.
namespace grinder::runners::tkg {
namespace {

FailedCases failed_cases(std::string_view log) {
  static const Pattern failed{R"(^ *(\S+_\d+)_FAILED(?:\(ITER_\d+\))?$)"};
  static const Pattern start{R"(^ *TESTING:$)"};
  FailedCases cases;
  for (Match target = failed.first_in(log); target && cases.size() < max_failed_cases;
       target = failed.first_in(target.after)) {
    const Match testing = start.last_in(target.before);
    cases.push_back({target.text(1), std::string(testing ? testing.after : target.before)});
  }
  return cases;
}

const KnownRunner runner{{
    .name = "TKG",
    .role = Runner::Role::outer_launcher,
    .if_empty = "check the target's name, and whether it is disabled or meant for another platform",
    .signs =
        {
            {Says::program_started, R"(Running test \S+ \.\.\.$)"},
            {Says::program_failed, R"(\S+_\d+_FAILED$)", {2}},
            {Says::program_passed, R"(\S+_\d+_PASSED$)"},
            {Says::nothing_ran, R"(TOTAL: \d+ +EXECUTED: 0 )"},
            {Says::nothing_ran, R"(Error: cannot find the following tests: )", {2}},
            {Says::is_here, R"( *\S+_\d+_FAILED)"},
        },
    .failed_cases = failed_cases,
}};

}  // namespace
}  // namespace grinder::runners::tkg
