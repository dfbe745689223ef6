#include "coordinator/triage/triage_goal.hpp"

namespace grinder {

Json to_json(const TriageGoal& goal) {
  Json cases = Json::array();
  for (const RedBuildCase& test : goal.cases) {
    cases.push(Json::object({{"name", test.name},
                             {"message", test.message},
                             {"words", test.failure.words},
                             {"places", test.failure.places},
                             {"is_build_error", test.is_build_error},
                             {"earlier", test.earlier},
                             {"failures_on_main", test.on_main.failures},
                             {"runs_on_main", test.on_main.runs},
                             {"is_flaky_on_main", test.is_flaky_on_main},
                             {"is_broken_on_main", test.is_broken_on_main},
                             {"is_like_option", test.is_like_option}}));
  }
  return Json::object({{"base", goal.base},
                       {"change", goal.change},
                       {"build", goal.build},
                       {"budget", goal.budget},
                       {"lanes", goal.lanes},
                       {"cases", cases},
                       {"problems", goal.problems},
                       {"has_suite", goal.has_suite},
                       {"case_parameter", goal.case_parameter},
                       {"base_has_change", goal.base_has_change},
                       {"lacking_machine", goal.lacking_machine}});
}

TriageGoal load_triage_goal(const Json& stored) {
  TriageGoal goal{.base = stored["base"],
                  .change = stored["change"],
                  .build = stored["build"],
                  .budget = stored["budget"].number(),
                  .lanes = stored["lanes"].integer(),
                  .problems = stored["problems"].texts(),
                  .has_suite = stored["has_suite"].flag(),
                  .case_parameter = stored["case_parameter"].text(),
                  .base_has_change = stored["base_has_change"].flag(),
                  .lacking_machine = stored["lacking_machine"].text()};
  for (const Json& test : stored["cases"].items()) {
    goal.cases.push_back({test["name"].text(),
                          test["message"].text(),
                          {test["words"].text(), test["places"].texts()},
                          test["is_build_error"].flag(),
                          test["earlier"].texts(),
                          {test["failures_on_main"].integer(), test["runs_on_main"].integer()},
                          test["is_flaky_on_main"].flag(),
                          test["is_broken_on_main"].flag(),
                          test["is_like_option"].flag()});
  }
  return goal;
}

}  // namespace grinder
