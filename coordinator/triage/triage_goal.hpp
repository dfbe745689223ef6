#pragma once

#include <vector>

#include "coordinator/triage/reported_failure.hpp"

namespace grinder {

inline constexpr size_t max_triaged_cases = 1000;

// A case that turned a CI build red.
struct RedBuildCase {
  std::string name;
  std::string message;
  ReportedFailure failure;
  bool is_build_error = false;
  Strings earlier;  // The cases before it in the build's report. Empty if too many cases failed to keep these.
  // In earlier builds of the main branch, on machines with the same labels. Only failures of this kind count.
  Trials on_main;
  bool is_flaky_on_main = false;
  bool is_broken_on_main = false;  // The latest of them failed.
  bool is_like_option = false;     // So no command is handed its name.
};

// What a triage is asked, and the farm as it was then. It is stored, and never changes.
struct TriageGoal {
  Json base;    // The pinned spec of the build without the change.
  Json change;  // What a variant of that needs to be the build with it.
  Json build;   // As the API shows it.
  Seconds budget = 600;
  int64_t lanes = 1;  // How many runs the matching agents can have at once.
  std::vector<RedBuildCase> cases;
  Strings problems;            // What went wrong outside any case.
  bool has_suite = true;       // Otherwise the command runs one case, which it must be told.
  std::string case_parameter;  // The target's parameter that tells it, if that is how.
  bool base_has_change = false;
  std::string lacking_machine;  // A label of the build's machine that matters, and that no agent has.
};

Json to_json(const TriageGoal& goal);
TriageGoal load_triage_goal(const Json& stored);

}  // namespace grinder
