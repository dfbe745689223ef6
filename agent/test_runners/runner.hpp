#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "agent/causes/causes.hpp"

// All that grinder knows of one test runner. Each has a file in this folder, and real output in tests/fixtures/runners.
namespace grinder {

// What a line of a runner's output means. One line may mean several things.
struct Says {
  enum : uint64_t {
    is_here = 0,  // Only that this is the runner's output.

    // Did it end in the middle?
    started = 1ULL << 0,    // Each needs an `ended` of its own.
    under_way = 1ULL << 1,  // Any number of these need one `ended`.
    ended = 1ULL << 2,
    stopped = 1ULL << 3,  // It gave up, whatever follows.
    mid_run = 1ULL << 4,  // The output must not end with this line.
    sums_up = 1ULL << 5,  // It prints this even if it gave up, so nothing may be under way by now.
    plan = 1ULL << 6,     // Group 1 is the number of `point` lines that there must be.
    point = 1ULL << 7,
    unsure = 1ULL << 8,  // Other programs print this too, so it starts a run only beside another of the runner's signs.

    // Did anything run?
    cases_passed = 1ULL << 9,
    nothing_ran = 1ULL << 10,  // Unless something else says that tests passed.
    total = 1ULL << 11,        // Group 1 is the number of cases, with the skipped ones.
    skipped = 1ULL << 12,      // The last group is how many of the total were skipped.
    not_started = 1ULL << 13,
    cached = 1ULL << 14,
    cached_if_fewer = 1ULL << 15,  // Group 1 is how many ran, and group 2 how many passed.

    // Did something fail?
    failed = 1ULL << 16,
    retried = 1ULL << 17,
    passed_in_the_end = 1ULL << 18,  // So any failure before was retried.
    ignored_failure = 1ULL << 19,    // So it is a failure even if the runner exits with 0.
    crashed = 1ULL << 20,            // Unless a runner reports a pass afterwards.

    // A launcher passes a program that ran nothing, so its word counts only together with the program's own.
    program_started = 1ULL << 21,
    program_passed = 1ULL << 22,
    program_failed = 1ULL << 23,  // Which is excused if the program fails whenever it has nothing to run.
    program_ended = 1ULL << 24,
    case_started = 1ULL << 25,  // Group 1, if any, is the case's parent, whose own pass then proves nothing.
    case_passed = 1ULL << 26,   // Group 1, if any, is its name.
    case_ended = 1ULL << 27,
    voids_passes = 1ULL << 28,     // The program's cases that have passed were hollow.
    voids_next_pass = 1ULL << 29,  // So is the next.

    wraps = 1ULL << 30,         // Another line is inside this one. See Runner::unwrap.
    passes_on = 1ULL << 31,     // Group 1 is the status of the runner that this program ran.
    hints_pass = 1ULL << 32,    // Too common to mean anything, except against this runner's own `skipped`.
    other_passes = 1ULL << 33,  // Something passed, though not for certain a single case.
  };
};

struct Sign {
  uint64_t says = Says::is_here;
  std::string_view line;         // A pattern, which must match at the start of the line.
  std::vector<int> statuses{0};  // What the runner exits with, when it says that it ran nothing or could not start.
};

struct InnerLine {
  std::string program;  // Where the lines of several are mixed.
  std::string text;
};

struct FailedCase {
  std::string name;
  std::string output;  // What the runner prints about it. Empty if that is nothing.
  std::string ending;  // The runner's word for it, such as "Timeout".
};

using FailedCases = std::vector<FailedCase>;

struct Runner {
  // In the order in which they are asked. An outer launcher may run an inner one, and that a framework.
  enum class Role : uint8_t { outer_launcher, launcher, framework, host_framework, fallback };

  std::string_view name;
  Role role = Role::framework;
  std::string_view if_empty = "check its filter, and why tests are skipped";
  std::string_view if_cached;
  std::string_view only_lists;  // A pattern for a command that lists tests instead of running them.
  std::vector<Sign> signs;      // The first that matches a line decides.
  InnerLine (*unwrap)(std::string_view line) = nullptr;
  // Makes the whole of a log plain, for a runner that wraps or mixes its lines.
  std::string (*unwrap_log)(std::string log) = nullptr;
  std::string_view own_frames;  // A pattern for the lines of stacks that are in the runner itself.

  FailedCases (*failed_cases)(std::string_view log) = nullptr;
  bool in_any_order = false;  // Which of several failures it prints first is a matter of chance.
  // Where a framework's case failed, and with what message.
  Cause (*explain)(const FailedCase& failure) = nullptr;
  // The same for the text that it writes into a report, if that has no stack of a common kind.
  CauseFinder explain_report = nullptr;
  // The case in which the output ends, or "".
  std::string (*running_case)(std::string_view log) = nullptr;
};

using Runners = std::vector<const Runner*>;

// By role, then by name.
const Runners& all_runners();

// A runner's file has one of these, and nothing else has to know of it.
class KnownRunner {
 public:
  explicit KnownRunner(Runner runner);
  KnownRunner(const KnownRunner&) = delete;
  KnownRunner& operator=(const KnownRunner&) = delete;

 private:
  const Runner* runner_;  // Never freed, since other threads may read while the program exits.
};

}  // namespace grinder
