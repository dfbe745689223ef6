#pragma once

#include <optional>
#include <string>
#include <variant>

#include "coordinator/scheduling/records.hpp"

// What to do after a conclusion. The command line, the dashboard's form and the REST request are all made from this.
namespace grinder {

struct RerunStep {
  GrindId grind = 0;
  std::optional<std::string> on;  // A label expression.
  bool each = false;
  bool where_failed = false;
  bool until_decided = false;
  std::optional<int64_t> until_failures;
  std::optional<int64_t> runs;
  std::optional<int> parallel;
  bool same_build = false;
  bool alone = false;
  Strings preceded_by;
  std::string test_case;
};

struct VerifyStep {
  GrindId grind = 0;
  int64_t runs = 0;
};

struct ReplayStep {
  GrindId grind = 0;
  RunNumber run = 0;
};

struct ReadLogStep {
  GrindId grind = 0;
  RunNumber run = 0;
};

struct ListCasesStep {
  GrindId grind = 0;
};

// The search for what a case needs in order to pass.
struct FindForerunnerStep {
  GrindId grind = 0;
  std::string test_case;
};

struct ShowCommitStep {
  std::string commit;
};

using NextStep =
    std::variant<RerunStep, VerifyStep, ReplayStep, ReadLogStep, ShowCommitStep, ListCasesStep, FindForerunnerStep>;

// The changes that ask for this rerun, as a draft or the route for reruns takes them.
Json request_for(const RerunStep& step);

}  // namespace grinder
