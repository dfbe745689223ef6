#include "agent/cases/go_output.hpp"

#include <utility>

#include "schema/reports/log_lines.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {

GoLine GoLine::read(std::string_view line) {
  static const Pattern progress{R"(=== (RUN  |PAUSE|CONT |NAME ) (\S*)\z)"};
  static const Pattern verdict{R"( *--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)\z)"};
  static const Pattern logged{R"(\A    \S+\.(?:go|s):\d+:(?: |\z))"};
  static const Pattern package_end{R"(\A(ok|FAIL|\?) *\t(\S+))"};
  if (logged.found_in(line)) return {Kind::logged};
  if (line.starts_with("        ") && !trimmed(line).starts_with("--- ")) return {};
  if (const Match event = progress.first_in(line)) {
    const char letter = event[1].front();
    const Kind kind = letter == 'R'   ? Kind::run
                      : letter == 'P' ? Kind::pause
                      : letter == 'C' ? Kind::resume
                                      : Kind::name;
    return {kind, event.text(2), "", event.before};
  }
  if (const Match end = verdict.first_in(line)) return {Kind::verdict, end.text(2), end[1], end.before};
  if (const Match end = package_end.first_in(line)) return {Kind::package_end, end.text(2), end[1]};
  return {};
}

std::string QuietGoOutput::operator()(std::optional<std::string_view> line) {
  using Kind = GoLine::Kind;
  constexpr size_t max_held_bytes = 16 << 20;
  if (!line) {
    print_ended();
    return std::exchange(held_, "");
  }
  GoLine go = GoLine::read(*line);
  if (go.kind == Kind::verdict && !tests_.contains(go.name)) go = {};
  const bool continues = in_logged_text_ && go.kind == Kind::other && line->starts_with("        ");
  in_logged_text_ = (go.kind == Kind::logged || continues) && tests_.contains(current_);
  if (go.kind != Kind::verdict || go_parent_in(tests_, go.name) == tests_.end()) print_ended();
  held_ += go.unended;
  if (in_logged_text_ && tests_.contains(current_)) {
    std::vector<Test::Part>& parts = tests_[current_].parts;
    if (parts.empty() || !parts.back().subtest.empty()) parts.emplace_back();
    parts.back().logged.add_line(*line);
  } else if (go.kind == Kind::run) {
    note_start(go.name);
  } else if (go.kind == Kind::pause) {
    tests_[go.name].is_parallel = true;
  } else if (go.kind == Kind::resume || go.kind == Kind::name) {
    current_ = go.name;
  } else if (go.kind == Kind::verdict) {
    if (go.word == "FAIL") tests_[go.name].verdict = trimmed(line->substr(go.unended.size()));
    if (go_parent_in(tests_, go.name) == tests_.end()) ended_ = go.name;
  } else if (go.kind == Kind::package_end) {
    if (go.word == "ok" && hides_passing_packages_) held_.clear();
    held_.append(*line).push_back('\n');
    tests_.clear();
    in_package_ = false;
  } else {
    // A package that has no tests to run prints these, and no start.
    if (*line == "PASS" || line->starts_with("testing: warning: no tests")) in_package_ = true;
    held_.append(*line).push_back('\n');
  }
  const bool holds = hides_passing_packages_ && in_package_ && held_.size() < max_held_bytes;
  return holds ? "" : std::exchange(held_, "");
}

void QuietGoOutput::note_start(const std::string& name) {
  in_package_ = true;
  if (const auto parent = go_parent_in(tests_, name); parent != tests_.end()) parent->second.parts.push_back({name});
  tests_[current_ = name] = {};
}

void QuietGoOutput::print_ended() {
  if (!ended_.empty()) print_and_remove(std::exchange(ended_, ""), "");
}

void QuietGoOutput::print_and_remove(const std::string& name, const std::string& indent) {
  const auto node = tests_.extract(name);
  if (!node) return;
  const Test& test = node.mapped();
  if (!test.verdict.empty()) held_ += indent + test.verdict + "\n";
  Strings parallel;
  for (const Test::Part& part : test.parts) {
    for (std::string_view rest = part.logged.text(); !rest.empty() && !test.verdict.empty();)
      held_.append(indent).append(take_line(rest)).push_back('\n');
    const auto subtest = tests_.find(part.subtest);
    if (subtest == tests_.end()) continue;
    subtest->second.is_parallel ? parallel.push_back(part.subtest) : print_and_remove(part.subtest, indent + "    ");
  }
  for (const std::string& subtest : parallel) print_and_remove(subtest, indent + "    ");
}

}  // namespace grinder
