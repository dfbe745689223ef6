#include "agent/test_runners/sections.hpp"

#include <algorithm>

namespace grinder {

std::vector<Match> matches_of(const Pattern& pattern, std::string_view text) {
  std::vector<Match> matches;
  for (size_t from = 0; from < text.size() && matches.size() < max_failed_cases;) {
    const Match match = pattern.first_from(text, from);
    if (!match) break;
    matches.push_back(match);
    from = match.before.size() + std::max<size_t>(match[0].size(), 1);
  }
  return matches;
}

FailedCases cases_under(const Pattern& heading, const Pattern& end, std::string_view text) {
  FailedCases cases;
  const std::vector<Match> headings = matches_of(heading, text);
  for (size_t i = 0; i < headings.size(); ++i) {
    const Match& own = headings[i];
    std::string_view output = own.after;
    if (i + 1 < headings.size()) output.remove_suffix(headings[i + 1].onwards().size());
    const auto* name = std::find_if(own.groups.begin() + 1, own.groups.end() - 1,
                                    [](std::string_view group) { return !group.empty(); });
    cases.push_back({std::string(trimmed(*name)), std::string(text_before(end, output))});
  }
  return cases;
}

std::string_view text_after(const Pattern& start, std::string_view text) {
  return start.first_in(text).after;
}

std::string_view text_before(const Pattern& end, std::string_view text) {
  const Match match = end.first_in(text);
  return match ? match.before : text;
}

std::string_view first_line_of(std::string_view text) {
  text = trimmed(text);
  return trimmed(take_line(text));
}

std::string dedented(std::string_view text) {
  const size_t first_word = std::min(text.find_first_not_of(" \n"), text.size());
  const size_t depth = first_word - (text.substr(0, first_word).rfind('\n') + 1);
  std::string result;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    result.append(line.substr(std::min({depth, line.find_first_not_of(' '), line.size()}))).push_back('\n');
  }
  return result;
}

Match first_own_place(const Pattern& place, const Pattern& library_path, std::string_view text) {
  for (const Match& match : matches_of(place, text)) {
    if (!library_path.found_in(match[1])) return match;
  }
  return {};
}

Cause failure_at(const FailedCase& failure, const Match& place, std::string_view message) {
  return {.kind = "failure",
          .site = place ? "at " + place_of(place[1], place[2]) : "",
          .message = std::string(first_line_of(message)),
          .test = failure.name,
          .full_message = opening_words(message)};
}

Cause thrown_in(const FailedCase& failure, Cause exception) {
  if (!exception.site.starts_with("in ") || exception.only_in_libraries) exception.test = failure.name;
  return exception;
}

Cause javascript_failure(const FailedCase& failure) {
  static const Pattern typed{R"(\A(?:Uncaught )?(\w*(?:Error|Exception))(?: \[\w+\])?: (.*))"};
  static const Pattern frame_line{R"(^\s+at .*)"};
  // V8 names a test's own function after whatever called it.
  static const Pattern borrowed_name{R"(\A(?:(?:Object|Context|TestContext|Suite|Array)\.|(?:it|test|describe)\z))"};
  Stack stack;
  for (const Match& line : matches_of(frame_line, failure.output)) {
    std::optional<Frame> frame = node_frame(line[0]);
    if (!frame || frame->library || line[0].find("node_modules/") != std::string_view::npos) continue;
    if (borrowed_name.found_in(frame->function)) frame->function.clear();
    stack.push_back(std::move(*frame));
  }
  std::string_view first = first_line_of(failure.output);
  first = first.substr(0, first.find(" // "));
  const Match error = typed.first_in(first);
  Cause cause = exception_at(error ? error.text(1) : "failure", stack, error ? error[2] : first);
  cause.only_in_libraries = false;
  cause.full_message = opening_words(failure.output);
  return thrown_in(failure, cause);
}

Cause java_failure(const FailedCase& failure) {
  const MaybeCause exception = first_java_exception(failure.output);
  return exception ? thrown_in(failure, *exception) : failure_at(failure, {}, failure.output);
}

}  // namespace grinder
