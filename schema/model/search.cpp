#include "schema/model/search.hpp"

#include <algorithm>
#include <set>

namespace grinder {
namespace {

constexpr int64_t largest = int64_t{1} << 53;

void allow_only(const Field& field, std::initializer_list<std::string_view> names) {
  for (const auto& [name, member] : field.members()) {
    if (name != "kind" && name != "group" && std::find(names.begin(), names.end(), name) == names.end())
      member.refuse("unknown field");
  }
}

// Each is given to git as an argument.
std::string revision(const Field& field) {
  if (field.text().empty() || field.text().starts_with('-')) field.expected("a commit, branch or tag");
  return field.text();
}

Strings range_values(const Field& field) {
  const std::vector<Field> ends = field.items();
  if (ends.size() != 2) field.expected("a first and a last number");
  const int64_t first = ends[0].integer(-largest, largest);
  const int64_t last = ends[1].integer(-largest, largest);
  if (std::abs(last - first) >= static_cast<int64_t>(max_candidates)) field.refuse("the limit is 10,000 candidates");
  Strings values = {std::to_string(first)};
  for (int64_t value = first; value != last;) values.push_back(std::to_string(value += first < last ? 1 : -1));
  return values;
}

void read_bisection(const Field& field, Search& search) {
  allow_only(field, {"good", "bad", "range", "values"});
  search.over_commits = field["good"] || field["bad"];
  if (search.over_commits)
    std::tie(search.good, search.bad) = std::pair(revision(field["good"]), revision(field["bad"]));
  if (field["range"] && (field["values"] || search.over_commits))
    field["range"].refuse("it does not go with values or commits");
  // The coordinator lists the commits.
  if (search.over_commits && !field["values"]) return;
  search.values = field["range"] ? range_values(field["range"]) : field["values"].texts(max_candidates, 4096);
  if (search.values.size() < (search.over_commits ? 1 : 2)) field.refuse("a bisection needs at least two candidates");
  const std::string path = field["values"].path();
  std::set<std::string> seen;
  for (const std::string& value : search.values) {
    if (search.over_commits) revision(Field(Json(value), path));
    if (value.empty() || !seen.insert(value).second)
      field["values"].refuse("\"" + value + "\" is empty or appears twice");
  }
}

void read_verification(const Field& field, Search& search) {
  allow_only(field, {"baseline", "failures", "runs", "needed_runs", "signatures", "shares"});
  search.baseline = field["baseline"].integer(1, largest);
  search.baseline_failures = field["failures"].integer(1, largest);
  search.baseline_runs = field["runs"].integer(1, largest);
  search.needed_runs = field["needed_runs"].integer(1, largest);
  search.signatures = field["signatures"].texts();
  for (const auto& [agent, runs] : field["shares"].members()) search.shares[agent] = runs.integer(0, largest);
}

}  // namespace

Search parse_search(const Field& field) {
  Search search;
  if (!field) return search;
  if (field["group"]) search.group = lower_case(field["group"].text(64));
  const std::string kind = field["kind"].text();
  if (kind == "bisect") {
    search.kind = Search::Kind::bisect;
    read_bisection(field, search);
  } else if (kind == "narrow") {
    search.kind = Search::Kind::narrow;
    allow_only(field, {"items"});
    search.values = field["items"].texts(max_candidates);
    if (search.values.empty()) field["items"].expected("at least one line");
  } else if (kind == "verify") {
    search.kind = Search::Kind::verify;
    read_verification(field, search);
  } else {
    field["kind"].expected("bisect or narrow");
  }
  return search;
}

std::string to_text(const Selection& selection) {
  std::string text = std::to_string(selection.start);
  for (const size_t line : selection.kept) text += "+" + std::to_string(line);
  return text;
}

std::optional<Selection> parse_selection(std::string_view text) {
  std::vector<size_t> numbers;
  for (const std::string_view part : split(text, '+')) {
    if (to_integer(part).value_or(-1) < 0) return std::nullopt;
    numbers.push_back(*to_integer(part));
  }
  return Selection{numbers[0], {numbers.begin() + 1, numbers.end()}};
}

Strings selected_lines(const Strings& lines, const Selection& selection) {
  Strings selected;
  for (size_t line = 1; line <= lines.size(); ++line) {
    if (line <= selection.start || std::binary_search(selection.kept.begin(), selection.kept.end(), line))
      selected.push_back(lines[line - 1]);
  }
  return selected;
}

}  // namespace grinder
