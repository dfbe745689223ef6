#include <algorithm>
#include <array>

#include "agent/tools/tools.hpp"
#include "schema/reports/log_lines.hpp"
#include "schema/reports/pattern.hpp"

// What a compiler built into the program: sanitizers and coverage counters. Other programs ignore these variables.
namespace grinder {
namespace {

constexpr size_t max_sanitizer_log_bytes = 4 << 20;
const std::array<std::string, 5> option_variables{"ASAN_OPTIONS", "LSAN_OPTIONS", "MSAN_OPTIONS", "TSAN_OPTIONS",
                                                  "UBSAN_OPTIONS"};

// A runtime reads several of the variables, so our log_path in one could override the user's in another.
bool user_chose_log_path(const Launch& launch) {
  return std::any_of(option_variables.begin(), option_variables.end(), [&](const std::string& name) {
    const auto given = launch.environment.find(name);
    return given != launch.environment.end() && given->second.find("log_path=") != std::string::npos;
  });
}

// Options have two kinds of quote and no escapes. Without this one, reports go to stderr.
std::string log_path_option(const std::string& directory) {
  const char quote = directory.find('"') == std::string::npos ? '"' : '\'';
  if (directory.find(quote) != std::string::npos) return "";
  return "log_path=" + (quote + directory) + "/sanitizer" + quote;
}

// The last mention of an option counts.
void put_first(std::string& options, const std::string& defaults) {
  if (!defaults.empty()) options = options.empty() ? defaults : defaults + ":" + options;
}

std::string_view first_report(std::string_view text) {
  static const Pattern heading{R"((?:ERROR: \w+|WARNING: (?:Thread|Memory))Sanitizer: (.*)|: runtime error: )"};
  static const Pattern chatter{R"(^(?:memory layout|unexpected memory mapping|failed to intercept))"};
  static const Pattern summary{R"(^SUMMARY: .*\n)"};
  while (const Match match = heading.first_in(text)) {
    const std::string_view report = text.substr(match.before.rfind('\n') + 1);
    text = match.after;
    if (chatter.found_in(match[1])) continue;
    const Match end = summary.first_in(report);
    return report.substr(0, report.size() - (end ? end.after.size() : 0));
  }
  return {};
}

// When gcc links UBSan beside another sanitizer, its report goes to stderr and only its summary to the log.
std::string report_from_summary(std::string_view text, std::string_view output) {
  static const Pattern summary{R"(^SUMMARY: UndefinedBehaviorSanitizer: (\S+) (.*?)(?: in .*| in)?$)"};
  const Match match = summary.first_in(text);
  if (!match) return "";
  const std::string heading = match.text(2) + ": runtime error: ";
  const size_t printed = output.find(heading);
  if (printed == std::string_view::npos) return heading + match.text(1) + "\n";
  output.remove_prefix(printed);
  return std::string(take_line(output)) + "\n";
}

void read_refusal(std::string_view text, ToolResults& results) {
  static const Pattern refusal{
      R"(^(?:==\d+== ?)?(\w+Sanitizer: (?:ERROR: (?:Flag parsing failed|expected '='|unterminated string))"
      R"(|failed to (?:read suppressions file|parse suppressions)).*|ERROR: Invalid value for \w+ option.*)"
      R"(|ASan runtime does not come first.*|Shadow memory range interleaves.*|ReserveShadowMemoryRange failed.*)"
      R"(|FATAL: \w+Sanitizer:? (?:unexpected memory mapping|can ?not mmap the shadow).*)"
      R"(|LeakSanitizer has encountered a fatal error.*))"};
  if (const Match match = refusal.first_in(text)) add_error(results, "a sanitizer could not run", match[1]);
}

// The options log_exe_name and log_suffix put more into a name than the process's id.
std::vector<ProcessFile> sanitizer_logs(const EndedRun& run) {
  static const Pattern name_with_id{R"(\Asanitizer\.(?:.*\.)??(\d{1,10})(?:\D|\z))"};
  std::vector<ProcessFile> logs;
  for (const std::string& name : run.file_names) {
    if (name.starts_with("sanitizer."))
      logs.push_back(
          {.pid = to_integer(name_with_id.first_in(name)[1]).value_or(0), .path = run.directory + "/" + name});
  }
  std::stable_sort(logs.begin(), logs.end(), [](const auto& a, const auto& b) { return a.pid < b.pid; });
  return logs;
}

}  // namespace

void add_sanitizer_options(Launch& launch, const std::string& directory) {
  const std::string log_path = user_chose_log_path(launch) ? "" : log_path_option(directory);
  if (log_path.empty()) return;
  put_first(launch.environment["UBSAN_OPTIONS"], "print_summary=1:report_error_type=1");
  for (const std::string& name : option_variables) put_first(launch.environment[name], log_path);
}

void add_coverage_paths(Launch& launch, const std::string& directory) {
  launch.environment.try_emplace("GCOV_PREFIX", directory + "/coverage");
  // LLVM cannot escape a %, and would write to some other directory.
  if (directory.find('%') != std::string::npos) return;
  launch.environment.try_emplace("LLVM_PROFILE_FILE", directory + "/coverage/%p-%m.profraw");
}

void read_sanitizers(const EndedRun& run, ToolResults& results) {
  for (const ProcessFile& file : sanitizer_logs(run)) {
    const std::string text = plain_text(file.read(max_sanitizer_log_bytes));
    add_text(results, text);
    add_finding(results, first_report(text));
    if (results.finding.empty()) add_finding(results, report_from_summary(text, run.log));
    read_refusal(text, results);
  }
  // Options are read before the log is opened.
  if (run.exit_code != 0 && !run.killed) read_refusal(run.log, results);
}

}  // namespace grinder
