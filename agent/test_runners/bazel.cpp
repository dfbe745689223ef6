#include "agent/test_runners/sections.hpp"

namespace grinder::runners::bazel {
namespace {

FailedCases failed_cases(std::string_view log) {
  static const Pattern verdict{R"(^(@*[\w.~+-]*//\S+) +(FAILED|TIMEOUT|FLAKY)(?: in |, ))"};
  static const Pattern end{R"(^={80}$)"};
  FailedCases cases;
  FailedCases retried;
  for (const Match& test : matches_of(verdict, log)) {
    // Each costs a pass over the log.
    constexpr size_t most_outputs_sought = 20;
    const size_t start = cases.size() + retried.size() < most_outputs_sought
                             ? log.find("Test output for " + test.text(1) + ":")
                             : std::string_view::npos;
    std::string_view output = start == std::string_view::npos ? "" : log.substr(start);
    take_line(output);
    (test[2] == "FLAKY" ? retried : cases)
        .push_back({std::string(test[1].substr(test[1].starts_with("//") ? 2 : 0)),
                    std::string(text_before(end, output)), "Bazel: " + test.text(2)});
  }
  return cases.empty() ? retried : cases;
}

const KnownRunner runner{{
    .name = "Bazel",
    .role = Runner::Role::launcher,
    .if_empty = "check the targets, --test_filter and --test_tag_filters",
    .if_cached = "add --nocache_test_results",
    .signs =
        {
            {Says::cached, R"(@*[\w.~+-]*//\S+ +\((?:\d+/\d+ )?cached\) PASSED)"},
            {Says::retried | Says::program_passed, R"(@*[\w.~+-]*//\S+ +FLAKY)"},
            {Says::failed, R"(@*[\w.~+-]*//\S+ +(?:FAILED|TIMEOUT) in )"},
            {Says::program_passed, R"(@*[\w.~+-]*//\S+ +PASSED in )"},
            {Says::cached_if_fewer, R"(Executed (\d+) out of \d+ tests?: (\d+) tests? pass)"},
            {Says::nothing_ran, R"(Executed 0 out of \d+ tests?: \d+ (?:was|were) skipped)"},
            {Says::nothing_ran, R"(ERROR: No test targets were found)", {4}},
            {Says::not_started, R"(ERROR: (?:no such (?:target|package) |\S+ :: Unrecognized option))", {1, 2}},
        },
    .failed_cases = failed_cases,
    .in_any_order = true,
}};

}  // namespace
}  // namespace grinder::runners::bazel
