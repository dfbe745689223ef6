#include "schema/reports/node_tap.hpp"

#include <algorithm>
#include <utility>

#include "schema/base/text.hpp"
#include "schema/reports/formats.hpp"
#include "schema/reports/log_lines.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {

std::optional<std::string_view> node_case_name(std::string_view name, CaseResult result) {
  static const Pattern file{R"(\A(?:\S*/)?([^/\s]+\.[cm]?[jt]s)\z)"};
  const Match path = file.first_in(name);
  if (!path) return name;
  return result == CaseResult::failed ? std::optional(path[1]) : std::nullopt;
}

std::optional<NodePoint> NodePointReader::read(std::string_view line) {
  static const Pattern point{R"(\A( *)(not )?ok \d+ - ((?:[^\\#]|\\.)*?)(?: # (SKIP|TODO).*)?\z)"};
  static const Pattern escape{R"(\\([\\#]))"};
  if (!point_) {
    const Match test = point.first_in(line);
    if (!test) return std::nullopt;
    const CaseResult result = !test[4].empty()  ? CaseResult::skipped
                              : test[2].empty() ? CaseResult::passed
                                                : CaseResult::failed;
    point_ = {escape.replaced(test.text(3), "\\1"), result, test[1].size(), last_indent_ > test[1].size()};
    last_indent_ = test[1].size();
    is_from_node_ = false;
    return std::nullopt;
  }
  const std::string_view field = line.substr(std::min(line.size(), point_->indent + 2));
  if (field == "type: 'suite'") point_->is_parent = true;
  if (field == "failureType: 'subtestsFailed'") point_->only_subtests_failed = true;
  if (field.starts_with("duration_ms: ")) is_from_node_ = true;
  // Other programs print TAP too, and have no block after each point.
  if (field != "..." && (is_from_node_ || field == "---")) return std::nullopt;
  std::optional<NodePoint> ended = std::exchange(point_, std::nullopt);
  return is_from_node_ ? ended : std::nullopt;
}

std::optional<Subtests> read_node_subtests(std::string_view text, size_t points) {
  if (text.find("# Subtest: ") == std::string_view::npos) return std::nullopt;
  NodePointReader reader;
  Subtests subtests;
  std::string block;
  size_t at_margin = 0;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (line.empty()) continue;
    if (!reader.is_in_point()) block.clear();
    if (reader.is_in_point()) block.append(line).push_back('\n');
    const std::optional<NodePoint> point = reader.read(line);
    if (!point) continue;
    at_margin += point->indent == 0 ? 1 : 0;
    const bool has_failed = point->result == CaseResult::failed;
    if (point->is_parent) {
      if (has_failed && !point->only_subtests_failed) subtests.failed_parent = case_name(point->name);
    } else if (const auto name = node_case_name(point->name, point->result)) {
      if (subtests.cases.size() == most_kept_cases) return std::nullopt;
      subtests.cases.push_back(
          {std::string(node_case_class), case_name(*name), point->result, has_failed ? case_detail(block) : ""});
    }
  }
  if (at_margin == 0 || at_margin != points) return std::nullopt;
  return subtests;
}

}  // namespace grinder
