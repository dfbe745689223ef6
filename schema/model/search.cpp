#include "schema/model/search.hpp"

#include <algorithm>
#include <set>

#include "schema/model/seeds.hpp"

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
void check_revision(const Field& field) {
  if (field.text().empty() || field.text().starts_with('-')) field.expected("a commit, branch or tag");
}

void check_range(const Field& field) {
  const std::vector<Field> ends = field.items();
  if (ends.size() != 2) field.expected("a first and a last number");
  const int64_t first = ends[0].integer(-largest, largest);
  const int64_t last = ends[1].integer(-largest, largest);
  if (std::abs(last - first) >= static_cast<int64_t>(max_candidates)) field.refuse("the limit is 10,000 candidates");
}

// JSON writers that know only floating point send 100 as 100.0, and the search is stored as it was sent.
int64_t whole_number(const Json& json) {
  return json.as<double>() != nullptr ? static_cast<int64_t>(json.number()) : json.integer();
}

Strings range_values(const Json::Array& ends) {
  if (ends.empty()) return {};
  const int64_t first = whole_number(ends.front());
  const int64_t last = whole_number(ends.back());
  Strings values = {std::to_string(first)};
  for (int64_t value = first; value != last;) values.push_back(std::to_string(value += first < last ? 1 : -1));
  return values;
}

void check_bisection(const Field& field) {
  allow_only(field, {"good", "bad", "range", "values", "find", "base", "title"});
  if (field["find"] && field["find"].text() != "break" && field["find"].text() != "fix")
    field["find"].expected("break or fix");
  if (field["title"]) field["title"].text();
  if (field["base"]) check_revision(field["base"]);
  const bool over_commits = field["good"] || field["bad"];
  if (over_commits) {
    check_revision(field["good"]);
    check_revision(field["bad"]);
  }
  if (field["base"] && !over_commits) field["base"].refuse("it is only for commits");
  if (field["range"] && (field["values"] || over_commits))
    field["range"].refuse("it does not go with values or commits");
  // The coordinator lists the commits.
  if (over_commits && !field["values"]) return;
  if (field["range"]) check_range(field["range"]);
  const Strings values =
      field["range"] ? range_values(field["range"].json().items()) : field["values"].texts(max_candidates, 4096);
  if (values.size() < (over_commits ? 1 : 2)) field.refuse("a bisection needs at least two candidates");
  const std::string path = field["values"].path();
  std::set<std::string> seen = {field["base"].json().text()};
  for (const std::string& value : values) {
    if (over_commits) check_revision(Field(Json(value), path));
    if (value.empty() || !seen.insert(value).second)
      field["values"].refuse("\"" + value + "\" is empty or appears twice");
  }
}

void check_verification(const Field& field) {
  allow_only(field, {"baseline", "failures", "runs", "needed_runs", "signatures", "shares", "episodes", "patience",
                     "below", "variant", "titles", "seeds"});
  for (const char* count : {"baseline", "failures", "runs", "needed_runs"}) field[count].integer(1, largest);
  field["signatures"].texts();
  for (const Field& seed : field["seeds"] ? field["seeds"].items() : std::vector<Field>())
    seed.integer(lowest_run_seed, highest_run_seed);
  for (const auto& [agent, runs] : field["shares"].members()) runs.integer(0, largest);
}

void load_verification(const Json& json, Search& search) {
  search.baseline = whole_number(json["baseline"]);
  search.baseline_failures = whole_number(json["failures"]);
  search.baseline_runs = whole_number(json["runs"]);
  search.episodes = json["episodes"].is_null() ? search.baseline_failures : whole_number(json["episodes"]);
  search.needed_runs = whole_number(json["needed_runs"]);
  if (!json["patience"].is_null()) search.patience = whole_number(json["patience"]);
  if (!json["below"].is_null()) search.below = json["below"].number();
  search.variant = json["variant"].text();
  search.signatures = json["signatures"].texts();
  search.titles = json["titles"].texts();
  search.titles.resize(search.signatures.size());
  if (!json["seeds"].is_null()) search.seeds.emplace();
  for (const Json& seed : json["seeds"].items()) search.seeds->push_back(whole_number(seed));
  for (const auto& [agent, runs] : json["shares"].members()) search.shares[agent] = whole_number(runs);
}

}  // namespace

void check_search_field(const Field& field) {
  if (field["group"]) field["group"].text(64);
  const std::string kind = field["kind"].text();
  if (kind == "bisect") {
    check_bisection(field);
  } else if (kind == "narrow") {
    allow_only(field, {"items", "of", "find", "run"});
    if (field["of"] && field["of"].text() != "cases") field["of"].expected("cases");
    if (field["find"] && (!field["of"] || field["find"].text() != "pass")) field["find"].expected("pass, with cases");
    if (field["run"]) field["run"].integer(1, largest);
    if (field["items"].texts(max_candidates).empty()) field["items"].expected("at least one line");
  } else if (kind == "verify") {
    check_verification(field);
  } else {
    field["kind"].expected("bisect or narrow");
  }
}

Search load_search(const Json& json) {
  Search search{.group = lower_case(json["group"].text()), .title = json["title"].text()};
  const std::string& kind = json["kind"].text();
  if (kind == "bisect") {
    search.kind = Search::Kind::bisect;
    search.good = json["good"].text();
    search.bad = json["bad"].text();
    search.base = json["base"].text();
    search.finds_fix = json["find"].text() == "fix";
    search.over_commits = !search.bad.empty();
    search.values = json["range"].is_null() ? json["values"].texts() : range_values(json["range"].items());
  } else if (kind == "narrow") {
    search.kind = Search::Kind::narrow;
    search.values = json["items"].texts();
    search.over_cases = json["of"].text() == "cases";
    search.finds_pass = json["find"].text() == "pass";
  } else if (kind == "verify") {
    search.kind = Search::Kind::verify;
    load_verification(json, search);
  }
  return search;
}

Json search_for_agents(const Json& json) {
  if (json["kind"].text() == "verify") return {};
  Json candidates;
  for (const char* name : {"kind", "good", "bad", "range", "values", "items", "of"}) {
    if (!json[name].is_null()) candidates.set(name, json[name]);
  }
  return candidates;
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
