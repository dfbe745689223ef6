#pragma once

#include <bitset>

#include "coordinator/triage/contest.hpp"
#include "coordinator/triage/triage_goal.hpp"

// What one case's runs show so far, and which runs would show more. docs/methods.md gives the reasons for the numbers.
namespace grinder {

// From the worst to the mildest.
enum class TriageFinding : uint8_t { is_new, unknown, flake, broken_before };
inline constexpr std::array<std::string_view, 4> triage_finding_names = {"new", "unknown", "flake", "broken_before"};

// The case runs by itself, within the whole command, or after those that came before it in the build.
enum Way : uint8_t { way_alone, way_suite, way_order };
inline constexpr std::array all_ways = {way_alone, way_suite, way_order};
inline constexpr std::array<std::string_view, 3> way_names = {"alone", "suite", "order"};

struct WayRuns {
  Contest contest;
  bool is_open = false;  // More such runs can be had.
  std::string problem;   // Why not, if they were tried.
  bool base_lacks_case = false;
  GrindId shown_in = 0;  // The latest step in which the reported failure came, or else the latest.
};
using CaseRuns = std::array<WayRuns, all_ways.size()>;

struct Ruling {
  std::optional<TriageFinding> finding;  // Never `unknown`, which is for whoever runs out of runs.
  Way way = way_alone;                   // Whose runs say most.
  std::bitset<all_ways.size()> wanted;
  bool only_needs_check = false;  // Its runs alone excuse it, unless the suite's contradict them.
};

// The whole command may fail more often with the change though no reported case does: a runner that stops at its first
// failure never reports the next. It is `unknown` while there is a sign of that, and nothing if there is none.
std::optional<TriageFinding> finding_on_command(const Contest& whole_runs);

// `check_rounds` is how many rounds of the suite such a check takes.
Ruling ruling_on(const RedBuildCase& test, const CaseRuns& runs, const TriageGoal& goal, int64_t check_rounds);

}  // namespace grinder
