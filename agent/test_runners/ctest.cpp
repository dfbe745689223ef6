#include "agent/test_runners/sections.hpp"

namespace grinder::runners::ctest {
namespace {

// With -V each line of a test's output starts with the test's number, and those of several may be mixed.
std::string numbered_output(std::string_view log, std::string_view number) {
  static const Pattern own_line{
      R"(\A(?:Test command|Working Directory|Test timeout computed to be|Environment variables):)"};
  const std::string prefix = std::string(number) + ": ";
  std::string output;
  while (!log.empty()) {
    const std::string_view line = take_line(log);
    if (line.starts_with(prefix) && !own_line.found_in(line.substr(prefix.size())))
      output.append(line.substr(prefix.size())).push_back('\n');
  }
  return output;
}

FailedCases failed_cases(std::string_view log) {
  static const Pattern failed{R"(Test +#(\d+): (.+?) ?\.*\*\*\*(Failed|Timeout|Exception: \w+).*\n?)"};
  static const Pattern next{
      R"(^ *(?:\d+/\d+ )? *Test +#\d+: |^ +Start +\d+: |^\d+% tests passed|^test \d+$|^The following tests )"};
  FailedCases cases;
  const bool is_verbose = log.find(": Test command: ") != std::string_view::npos;
  for (const Match& test : matches_of(failed, log)) {
    // Each costs a pass over the log.
    constexpr size_t most_outputs_gathered = 20;
    const bool gathers = is_verbose && cases.size() < most_outputs_gathered;
    std::string output = gathers ? numbered_output(test.before, test[1]) : std::string(text_before(next, test.after));
    cases.push_back({test.text(2), trimmed(output).empty() ? "" : std::move(output), "ctest: " + test.text(3)});
  }
  return cases;
}

InnerLine unwrap(std::string_view line) {
  return {.text = std::string(line.substr(line.find(' ') + 1))};
}

const KnownRunner runner{{
    .name = "ctest",
    .role = Runner::Role::launcher,
    .if_empty = "check -R, -L and the directory that it runs in",
    .only_lists = R"(\bctest (?:.* )?(?:-N|--show-only))",
    .signs =
        {
            {Says::wraps, R"(\d+: )"},
            {Says::nothing_ran, R"(No tests were found!!!|No test configuration file found!)", {0, 8}},
            {Says::program_started, R"( +Start +\d+: )"},
            {Says::nothing_ran, R"( *(?:\d+/\d+ )? *Test +#\d+: .*\*\*\*(?:Skipped|Not Run \(Disabled\)) )"},
            {Says::failed, R"( *(?:\d+/\d+ )? *Test +#\d+: .*\*\*\*(?:Failed|Timeout|Exception))"},
            {Says::program_passed, R"( *(?:\d+/\d+ )? *Test +#\d+: .* Passed +[\d.]+ sec)"},
            {Says::passed_in_the_end, R"(100% tests passed)"},
            {Says::not_started, R"(Unable to find executable: )", {8}},
            {Says::not_started,
             R"(CMake Error: (?:'--.* given invalid value|Unknown argument)|Failed to change working directory to )",
             {1}},
        },
    .unwrap = unwrap,
    .failed_cases = failed_cases,
    .in_any_order = true,
}};

}  // namespace
}  // namespace grinder::runners::ctest
