#pragma once

#include <map>
#include <optional>
#include <vector>

#include "coordinator/steps/answered_step.hpp"
#include "coordinator/steps/step.hpp"
#include "coordinator/steps/step_result.hpp"

// What a hunt has found so far. Nothing enters `needs` before fresh runs have confirmed it.
namespace grinder {

enum class HuntFinding : uint8_t { explained, reproduced, always_fails, not_reproduced, no_verdict };
inline constexpr std::array<std::string_view, 5> hunt_finding_names = {"explained", "reproduced", "always_fails",
                                                                       "not_reproduced", "no_verdict"};

struct Needs {
  Strings chaos;
  std::string setting;  // What a failing run drew, such as its time zone.
  Seconds stall = 0;    // The shortest freeze or pause that brought the failure.
  std::vector<ListedPause> places;
  std::string variant;  // A rung of the JVM's ladder.
  std::string level;
  Strings items;
  bool items_are_methods = false;
  Strings after;
  bool suite = false;  // Other cases must run too, and it is not known which.
  bool alone = false;
  Strings without;  // It passes after these cases.
  bool company = false;

  bool any() const {
    return !chaos.empty() || !variant.empty() || !items.empty() || !after.empty() || suite || alone || company;
  }
};

struct Quarry {
  FailureKind kind;
  GrindId grind = 0;  // Of its example.
};

struct Recipe {
  GrindId grind = 0;
  Tally tally;
  Trials quarry;
};

// A verification of the hunt is one of this grind, with these changes.
struct Baseline {
  GrindId grind = 0;
  Json changes = Json::object();
};

// Something that may help, and is not shown to be the cause.
struct Lead {
  std::string source;  // A Valgrind tool, "seed" or "chaos".
  std::string text;
  GrindId grind = 0;
};

// The ways in which a hunt tries to bring a failure for the first time.
enum class Approach : uint8_t { plainly, in_company, shuffled, under_chaos, eager_compilation };

struct HuntFindings {
  std::optional<HuntFinding> finding;  // Once it has ended.
  std::string problem;                 // Why it has no verdict.
  std::optional<Quarry> quarry;
  std::string test_case;
  std::optional<Trials> plainly;
  std::string plainly_on;
  bool has_failed_plainly = false;  // Perhaps only in runs that cannot enter that rate.
  Strings where;
  // The steps that show the lines of the story.
  struct {
    GrindId plainly = 0;
    GrindId where = 0;
    GrindId needs = 0;
    GrindId since = 0;
  } evidence;
  Needs needs;
  std::optional<SearchResult> since;
  std::optional<Recipe> recipe;
  std::optional<Baseline> baseline;
  std::vector<Lead> leads;
  std::vector<Quarry> others;
  std::map<Approach, int64_t> tried;  // Approaches that never brought the failure, with their runs.
  Strings left_undone;                // For want of time, or since it cannot be done here.
  bool ran_out_of_time = false;
  std::optional<Seconds> hang_limit;  // The hunt's own time limit, if the failure is that a run exceeds it.
  std::vector<AnsweredStep> steps;
  Seconds seconds = 0;
  int64_t runs = 0;
};

}  // namespace grinder
