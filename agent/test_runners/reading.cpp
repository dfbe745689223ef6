#include "agent/test_runners/reading.hpp"

#include <algorithm>

#include "agent/causes/line_prefixes.hpp"
#include "schema/reports/log_lines.hpp"

namespace grinder {
namespace {

std::string any_runners(std::string_view Runner::* pattern) {
  Strings sources;
  for (const Runner* runner : all_runners()) {
    if (!(runner->*pattern).empty()) sources.emplace_back(runner->*pattern);
  }
  return "(?:" + join(sources, "|") + ")";
}

std::optional<FailedCase> telling_case(const Runner& runner, std::string_view log) {
  FailedCases cases = runner.failed_cases == nullptr ? FailedCases() : runner.failed_cases(log);
  if (cases.empty()) return std::nullopt;
  const auto by_name = [](const FailedCase& a, const FailedCase& b) { return a.name < b.name; };
  return std::move(runner.in_any_order ? *std::min_element(cases.begin(), cases.end(), by_name) : cases.front());
}

}  // namespace

std::string readable_output(std::string_view bytes) {
  static const std::string frame_source =
      R"(^[ \t]+(?:at )?(?:[\w.@-]*/+)?)" + any_runners(&Runner::own_frames) + ".*\n";
  static const Pattern runner_frame{frame_source};
  if (bytes.empty()) return "";
  std::string text = without_line_prefixes(plain_text(bytes));
  for (const Runner* runner : all_runners()) {
    if (runner->unwrap_log != nullptr) text = runner->unwrap_log(std::move(text));
  }
  return runner_frame.replaced(std::move(text), "");
}

FailedCase failed_program(std::string_view log, const Runners& runners) {
  FailedCase program;
  for (const Runner* runner : runners) {
    if (runner->role > Runner::Role::launcher) break;
    std::optional<FailedCase> inner = telling_case(*runner, program.output.empty() ? log : program.output);
    if (!inner) continue;
    if (inner->output.empty()) inner->output = std::move(program.output);
    if (inner->name.empty()) inner->name = std::move(program.name);
    program = std::move(*inner);
  }
  return program;
}

Cause failure_of_program(const FailedCase& program) {
  Cause cause = error_line(program.output).value_or(Cause());
  // What it happened to print last did not make it run out of time.
  if (lower_case(program.ending).ends_with("timeout"))
    cause = {.full_message = program.ending + (cause.message.empty() ? "" : " after: " + cause.message)};
  cause.kind = program.ending.empty() ? "failure" : program.ending;
  cause.test = program.name;
  return cause;
}

MaybeCause framework_failure(std::string_view log, const Runners& runners) {
  for (const Runner* runner : runners) {
    if (runner->explain == nullptr) continue;
    if (const auto failure = telling_case(*runner, log)) return runner->explain(*failure);
  }
  return std::nullopt;
}

MaybeCause failure_in_report(std::string_view detail) {
  for (const Runner* runner : all_runners()) {
    if (auto cause = runner->explain_report == nullptr ? std::nullopt : runner->explain_report(detail)) return cause;
  }
  return std::nullopt;
}

std::string running_case(std::string_view log, const Runners& runners) {
  for (const Runner* runner : runners) {
    if (std::string name = runner->running_case == nullptr ? "" : runner->running_case(log); !name.empty()) return name;
  }
  return "";
}

bool only_lists_tests(const Strings& command) {
  static const std::string source = any_runners(&Runner::only_lists) + R"((?:[ =]|\z))";
  static const Pattern listing{source};
  // Every such command has an option, and the quickest tests have none.
  const std::string words = join(command, " ");
  return words.find(" -") != std::string::npos && listing.found_in(words);
}

std::string opening_words(std::string_view text) {
  static const Pattern not_message{
      R"(\A\s*(?:at \S|>? *\d+ ?\||\xe2\x9d\xaf |# \S+:\d+|\S+:\d+(?::in .*)?\z|Stack Trace:)"
      R"(|note: run with|stack backtrace:|[-=]{10}))"};
  constexpr size_t most_lines = 6;
  Strings lines;
  while (!text.empty() && lines.size() < most_lines) {
    const std::string_view line = trimmed(take_line(text)).substr(0, 1000);
    if (not_message.found_in(line) && !lines.empty()) break;
    if (!line.empty()) lines.emplace_back(line);
  }
  return join(lines, " ");
}

}  // namespace grinder
