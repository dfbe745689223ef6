#include "coordinator/triage/reported_failure.hpp"

#include <algorithm>

#include "coordinator/failures/title_parts.hpp"
#include "coordinator/steps/resemblance.hpp"
#include "schema/reports/log_lines.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

// The stretches of a title that the test itself must have said, as plain words.
Strings quoted_stretches(const TitleParts& title) {
  static const Pattern gap{R"((?:^|: )expected |: | == |<agent>|<path>|\S*\.\.\.$)"};
  static const Pattern own_words{R"(^ (?:(?:failure|error|assertionerror|exit|exit n) )?$)"};
  static const Pattern exception{R"((\w+(?:Error|Exception))$)"};
  std::string text = gap.replaced(title.message, "\n");
  if (const Match kind = exception.first_in(title.head)) text += "\n" + kind.text(1);
  Strings stretches;
  for (const std::string_view stretch : split(text, '\n')) {
    if (std::string words = plain_words(stretch); !own_words.found_in(words)) stretches.push_back(std::move(words));
  }
  return stretches;
}

}  // namespace

ReportedFailure reported_failure(std::string_view text) {
  static const Pattern place{R"re(([\w+-]+\.\w+)(?:", line |:)(\d+))re"};
  const std::string plain = plain_text(text);
  std::string steady;
  for (const std::string_view line : split(plain, '\n')) steady += masked(line) + "\n";
  ReportedFailure report{plain_words(steady)};
  for (Match found = place.first_in(plain); found; found = place.first_in(found.after))
    report.places.push_back(found.text(1) + ":" + found.text(2));
  return report;
}

bool fits_report(const FailureKind& kind, const ReportedFailure& report, bool is_same_commit) {
  if (trimmed(report.words).empty()) return true;
  const TitleParts title = parts_of(kind.title);
  const std::string file = title.files.empty() ? "" : title.files[0].substr(title.files[0].rfind('/') + 1);
  const auto is_in_file = [&](const std::string& place) { return place.starts_with(file + ":"); };
  const bool names_file = std::any_of(report.places.begin(), report.places.end(), is_in_file);
  const bool names_line =
      std::count(report.places.begin(), report.places.end(), file + ":" + std::to_string(title.line)) > 0;
  if (is_same_commit && names_file && !names_line) return false;
  const Strings stretches = quoted_stretches(title);
  if (stretches.empty()) return names_line || shows_failure(report.words, kind);
  return std::all_of(stretches.begin(), stretches.end(),
                     [&](const std::string& words) { return report.words.find(words) != std::string::npos; });
}

std::string kind_of_message(std::string_view message) {
  return plain_words(masked(message));
}

bool is_telling(std::string_view message) {
  return parts_of(": " + kind_of_message(message)).words.size() >= 3;
}

bool are_reports_alike(std::string_view message, const ReportedFailure& report, std::string_view other_message,
                       std::string_view other_text) {
  if (kind_of_message(message) != kind_of_message(other_message)) return false;
  const auto first_of = [](const Strings& places) { return places.empty() ? "" : places[0]; };
  return is_telling(message) || first_of(report.places) == first_of(reported_failure(other_text).places);
}

bool is_build_error(std::string_view text) {
  static const Pattern words{R"((?m)\Acollection failure|\[(?:build|setup) failed\]|Test suite failed to run)"
                             R"(|^ImportError: Failed to import test module|Unresolved compilation problem)"};
  return words.found_in(text);
}

}  // namespace grinder
