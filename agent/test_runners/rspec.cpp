#include "agent/test_runners/sections.hpp"

namespace grinder::runners::rspec {
namespace {

FailedCases failed_cases(std::string_view log) {
  static const Pattern failures{R"(^Failures:$)"};
  static const Pattern heading{R"(^  \d+\) (.+)\n)"};
  static const Pattern end{R"(^Finished in )"};
  return cases_under(heading, end, text_after(failures, log));
}

Cause explain(const FailedCase& failure) {
  static const Pattern frame{R"(^ +# (\S+):(\d+))"};
  static const Pattern library{"/gems/"};
  static const Pattern source{R"(\A\s*Failure/Error:(?: .*\n|\n(?:.+\n)*))"};
  const std::string_view words = source.found_in(failure.output) ? text_after(source, failure.output) : failure.output;
  Cause cause = failure_at(failure, first_own_place(frame, library, failure.output), words);
  // The first line may be only a type, or only what was expected.
  cause.message = cause.full_message;
  return cause;
}

const KnownRunner runner{{
    .name = "rspec",
    .if_empty = "check -e, the tags and the paths, and why examples are pending",
    .only_lists = R"(\brspec (?:.* )?--dry-run)",
    .signs =
        {
            {Says::failed, R"(\d+ examples?, (?:[1-9]\d* failures?|.* occurred outside of examples))"},
            {Says::total | Says::skipped, R"((\d+) examples?, 0 failures(?:, (\d+) pending)?$)"},
            {Says::retried, R"(.*RSpec::Retry: \w+ try |\d+\w\w Try error in )"},
        },
    .failed_cases = failed_cases,
    .in_any_order = true,
    .explain = explain,
}};

}  // namespace
}  // namespace grinder::runners::rspec
