#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "agent/test_runners/runner.hpp"

namespace grinder {

// What known test runners said about themselves, anywhere in a run's output. Its memory is bounded.
class RunnerNotes {
 public:
  void read(std::string_view line);

  // Those whose output it is, and those that stand for runners of no known kind.
  Runners recognised() const;
  bool has_seen(std::string_view runner) const;
  bool tests_failed() const { return failed_; }
  // Single test cases were seen to run.
  bool cases_ran() const { return failed_ || cases_passed_; }
  // Something ran, though a report may know that it skipped all its cases.
  bool anything_ran() const;
  // The runner that started its tests and never summed them up, or "".
  std::string_view unfinished() const;
  // The runner that tried a failed test again, or "".
  std::string_view retrier() const { return retrier_; }
  bool ignored_failure() const { return ignored_failure_; }
  // A runtime crashed, and no runner has reported a pass since.
  bool crashed() const { return crashed_; }
  // What to change, if a runner printed the result of an earlier run; otherwise "".
  const std::string& why_cached() const { return why_cached_; }
  // Why no test ran, if some runner said so and exits with `status` for that; otherwise "".
  std::string why_nothing_ran(int status) const { return explanation(nothing_ran_, status); }
  std::string why_not_started(int status) const { return explanation(not_started_, status); }

  bool operator==(const RunnerNotes&) const = default;

 private:
  using ByStatus = std::map<int, std::string>;

  struct OfRunner {
    bool is_certain = false;
    int64_t open_runs = 0;
    int64_t missing_points = 0;
    std::optional<int64_t> total;
    bool hinted_pass = false;
    bool failed = false;
    bool operator==(const OfRunner&) const = default;
  };

  // The program that a launcher is running.
  struct Program {
    int64_t passes = 0;
    bool ran_nothing = false;
    bool fails_when_empty = false;
    std::string why_not_started;  // In the words of a launcher inside it.
    std::string_view in_case_of;  // The runner whose case has no verdict yet.
    std::set<std::string> parents;
    bool operator==(const Program&) const = default;
  };

  struct Sighting;

  bool read_signs(std::string_view line, const std::string& program, int depth);
  void note_progress(const Sighting& seen);
  void note_failures(const Sighting& seen, const std::string& program);
  void note_totals(const Sighting& seen, const std::string& program);
  void note_cases(const Sighting& seen, const std::string& program);
  void note_program_end(const Sighting& seen, const std::string& program);
  void note_nothing_ran(const Sighting& seen, const std::string& program);
  void note_pass(bool of_cases);
  Program& program_named(const std::string& name);
  std::string explanation(const ByStatus& reasons, int status) const;

  std::map<const Runner*, OfRunner> runners_;
  std::map<std::string, Program> programs_;
  ByStatus nothing_ran_;
  ByStatus not_started_;
  std::string why_cached_;
  std::string_view stopped_;
  std::string_view mid_run_;  // The runner whose line of progress is the last so far.
  std::string_view retrier_;
  std::optional<int> passed_on_status_;
  bool failed_ = false;
  bool cases_passed_ = false;
  bool program_passed_ = false;
  bool ignored_failure_ = false;
  bool crashed_ = false;
};

}  // namespace grinder
