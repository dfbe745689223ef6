#include "agent/test_runners/runner_notes.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "agent/causes/line_prefixes.hpp"
#include "schema/base/text.hpp"

namespace grinder {
namespace {

constexpr int max_wrappings = 3;
constexpr size_t max_names_remembered = 1000;
constexpr size_t max_name_bytes = 1000;

// The signs of all runners in one set. The last pattern of the set is that of a prefix.
class SignTable {
 public:
  struct Row {
    Row(const Runner& runner, const Sign& sign)
        : runner(runner), sign(sign), source("\\A(?:" + std::string(sign.line) + ")"), pattern(source) {}

    const Runner& runner;
    const Sign& sign;
    std::string source;
    Pattern pattern;  // Compiled only if its groups are ever needed.
  };

  static const SignTable& instance() {
    static const auto* const table = new SignTable();
    return *table;
  }

  std::deque<Row> rows;
  PatternSet set;
  PatternSet any_sign;  // Behind any prefixes. Most lines are turned away by this, in one pass.

 private:
  SignTable() : set(fill_rows()), any_sign({any_sign_source()}) {}

  std::string any_sign_source() const {
    Strings signs;
    for (const Row& row : rows) signs.emplace_back(row.sign.line);
    const std::string_view prefix = possible_line_prefix().source().substr(1);
    return "(?:" + std::string(prefix) + " ?)*(?:" + join(signs, "|") + ")";
  }

  std::vector<std::string_view> fill_rows() {
    std::vector<std::string_view> sources;
    for (const Runner* runner : all_runners()) {
      for (const Sign& sign : runner->signs) {
        rows.emplace_back(*runner, sign);
        sources.push_back(sign.line);
      }
    }
    sources.push_back(possible_line_prefix().source());
    return sources;
  }
};

}  // namespace

struct RunnerNotes::Sighting {
  const Runner& runner;
  const Sign& sign;
  const Pattern& pattern;
  std::string_view line;

  bool says(uint64_t any) const { return (sign.says & any) != 0; }
  std::string_view group(size_t number) const { return pattern.first_in(line)[number]; }
  int64_t number(size_t in_group) const {
    return std::min<int64_t>(to_integer(group(in_group)).value_or(0), INT32_MAX);
  }
};

void RunnerNotes::read(std::string_view line) {
  if (line.empty()) return;
  mid_run_ = {};
  if (SignTable::instance().any_sign.matches(line)) read_signs(line, "", 0);
}

// False if the line says nothing.
bool RunnerNotes::read_signs(std::string_view line, const std::string& program, int depth) {
  const SignTable& table = SignTable::instance();
  std::vector<int> found;
  table.set.match(line, found);
  if (!found.empty() && found.back() == std::ssize(table.rows) && depth < max_wrappings) {
    const std::string_view rest = possible_line_prefix().first_in(line).after;
    // Some prefixes end in two blanks.
    if (rest.starts_with(' ') && read_signs(rest.substr(1), program, depth + 1)) return true;
    if (read_signs(rest, program, depth + 1)) return true;
  }
  const Runner* previous = nullptr;
  for (const size_t index : found) {
    if (index == table.rows.size()) break;
    const SignTable::Row& row = table.rows[index];
    if (std::exchange(previous, &row.runner) == &row.runner) continue;
    const Sighting seen{row.runner, row.sign, row.pattern, line};
    if (seen.says(Says::wraps)) {
      const InnerLine inner = row.runner.unwrap(line);
      return depth < max_wrappings && read_signs(inner.text, inner.program, depth + 1);
    }
    note_failures(seen, program);
    note_progress(seen);
    note_totals(seen, program);
    note_program_end(seen, program);
    note_cases(seen, program);
  }
  return previous != nullptr;
}

void RunnerNotes::note_progress(const Sighting& seen) {
  OfRunner& its = runners_[&seen.runner];
  if (!seen.says(Says::unsure)) its.is_certain = true;
  if (seen.says(Says::started)) ++its.open_runs;
  if (seen.says(Says::under_way)) its.open_runs = 1;
  if (seen.says(Says::ended) && its.open_runs > 0) --its.open_runs;
  if (seen.says(Says::stopped) && its.open_runs <= 1) stopped_ = seen.runner.name;
  if (seen.says(Says::sums_up) && its.open_runs > 0) stopped_ = seen.runner.name;
  if (seen.says(Says::mid_run)) mid_run_ = seen.runner.name;
  if (seen.says(Says::plan)) its.missing_points += seen.number(1);
  if (seen.says(Says::point)) --its.missing_points;
  if (seen.says(Says::passes_on) && !passed_on_status_) passed_on_status_ = seen.number(1);
}

void RunnerNotes::note_failures(const Sighting& seen, const std::string& program) {
  OfRunner& its = runners_[&seen.runner];
  if (seen.says(Says::failed)) failed_ = its.failed = true;
  // A run inside another is the output of a test, such as one of a plugin.
  if (its.open_runs > 1) return;
  if (seen.says(Says::retried) || (seen.says(Says::passed_in_the_end) && its.failed)) retrier_ = seen.runner.name;
  if (seen.says(Says::ignored_failure)) ignored_failure_ = true;
  if (seen.says(Says::crashed)) crashed_ = true;
  if (!seen.says(Says::not_started)) return;
  const std::string reason =
      std::string(seen.runner.name) + " could not start: " + shortened(printable(trimmed(seen.line)), 200);
  for (const int status : seen.sign.statuses) not_started_.emplace(status, reason);
  if (seen.runner.role == Runner::Role::launcher) program_named(program).why_not_started = reason;
}

void RunnerNotes::note_totals(const Sighting& seen, const std::string& program) {
  OfRunner& its = runners_[&seen.runner];
  const bool is_cached =
      seen.says(Says::cached) || (seen.says(Says::cached_if_fewer) && seen.number(1) < seen.number(2));
  if (is_cached && why_cached_.empty())
    why_cached_ = std::string(seen.runner.name) + " printed cached results instead of running; " +
                  std::string(seen.runner.if_cached);
  if (seen.says(Says::cases_passed)) note_pass(true);
  if (seen.says(Says::other_passes)) program_passed_ = true;
  if (seen.says(Says::nothing_ran)) note_nothing_ran(seen, program);
  if (seen.says(Says::hints_pass)) its.hinted_pass = true;
  if (seen.says(Says::total)) its.total = seen.number(1);
  if (!seen.says(Says::skipped) || !its.total) return;
  const int64_t total = *std::exchange(its.total, std::nullopt);
  const bool hinted = std::exchange(its.hinted_pass, false) && total > 0;
  if (hinted || total > seen.number(seen.says(Says::total) ? 2 : 1)) return note_pass(true);
  note_nothing_ran(seen, program);
}

void RunnerNotes::note_cases(const Sighting& seen, const std::string& program) {
  if (!seen.says(Says::case_started | Says::case_passed | Says::case_ended | Says::voids_passes |
                 Says::voids_next_pass))
    return;
  Program& current = program_named(program);
  current.in_case_of = seen.says(Says::case_started) ? seen.runner.name : "";
  if (seen.says(Says::case_started) && seen.line.find('/') != std::string_view::npos &&
      current.parents.size() < max_names_remembered)
    current.parents.emplace(seen.group(1).substr(0, max_name_bytes));
  if (seen.says(Says::case_passed | Says::case_ended)) {
    const bool is_parent = !current.parents.empty() && current.parents.erase(std::string(seen.group(1))) > 0;
    if (seen.says(Says::case_passed) && !is_parent) ++current.passes;
  }
  if (seen.says(Says::voids_passes)) current.passes = 0;
  if (seen.says(Says::voids_next_pass)) --current.passes;
}

void RunnerNotes::note_program_end(const Sighting& seen, const std::string& program) {
  if (!seen.says(Says::program_started | Says::program_passed | Says::program_failed | Says::program_ended)) return;
  const Program ended = std::move(program_named(program));
  programs_.erase(program);
  if (seen.says(Says::program_started) && ended.passes > 0) program_passed_ = true;
  if (seen.says(Says::program_passed) && !ended.in_case_of.empty()) stopped_ = ended.in_case_of;
  if (seen.says(Says::program_passed) && (ended.passes > 0 || !ended.ran_nothing)) note_pass(false);
  if (!seen.says(Says::program_failed)) return;
  if (seen.runner.role == Runner::Role::outer_launcher && !ended.why_not_started.empty()) {
    not_started_.emplace(seen.sign.statuses.front(), ended.why_not_started);
    return;
  }
  if (!ended.fails_when_empty) failed_ = true;
  // The reason is that of the program inside, which the launcher's status now stands for.
  if (ended.fails_when_empty) nothing_ran_.emplace(seen.sign.statuses.front(), nothing_ran_.rbegin()->second);
}

void RunnerNotes::note_nothing_ran(const Sighting& seen, const std::string& program) {
  Program& current = program_named(program);
  current.ran_nothing = true;
  for (const int status : seen.sign.statuses) {
    current.fails_when_empty = current.fails_when_empty || status != 0;
    if (!nothing_ran_.contains(status))
      nothing_ran_[status] = std::string(seen.runner.name) + " ran no test; " + std::string(seen.runner.if_empty);
  }
}

void RunnerNotes::note_pass(bool of_cases) {
  (of_cases ? cases_passed_ : program_passed_) = true;
  crashed_ = false;
}

RunnerNotes::Program& RunnerNotes::program_named(const std::string& name) {
  const bool has_room = programs_.size() < max_names_remembered && name.size() < max_name_bytes;
  return programs_[has_room || programs_.contains(name) ? name : ""];
}

Runners RunnerNotes::recognised() const {
  Runners runners = all_runners();
  std::erase_if(runners, [this](const Runner* runner) {
    return !runners_.contains(runner) && runner->role != Runner::Role::fallback;
  });
  return runners;
}

bool RunnerNotes::has_seen(std::string_view runner) const {
  return std::any_of(runners_.begin(), runners_.end(), [&](const auto& entry) { return entry.first->name == runner; });
}

bool RunnerNotes::anything_ran() const {
  const auto has_passes = [](const auto& entry) { return entry.second.passes > 0; };
  return cases_ran() || program_passed_ || std::any_of(programs_.begin(), programs_.end(), has_passes);
}

std::string_view RunnerNotes::unfinished() const {
  if (!stopped_.empty() || runners_.empty()) return stopped_;
  for (const Runner* runner : all_runners()) {
    const auto its = runners_.find(runner);
    if (its != runners_.end() && its->second.is_certain &&
        (its->second.open_runs > 0 || its->second.missing_points > 0))
      return runner->name;
  }
  for (const auto& [name, program] : programs_) {
    if (!program.in_case_of.empty()) return program.in_case_of;
  }
  // Such a line may also be a script's, after its tests.
  return cases_passed_ ? "" : mid_run_;
}

std::string RunnerNotes::explanation(const ByStatus& reasons, int status) const {
  // make exits with 2 whatever its recipe exited with.
  constexpr int make_failure = 2;
  auto found = reasons.find(status);
  if (found == reasons.end() && status == make_failure && passed_on_status_) found = reasons.find(*passed_on_status_);
  return found == reasons.end() ? "" : found->second;
}

}  // namespace grinder
