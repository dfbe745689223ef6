#include "coordinator/steps/answered_step.hpp"

namespace grinder {

std::string answer_without_verdict(const StepResult& result) {
  return "No run gave a verdict" + (result.problem.empty() ? "." : ": " + result.problem);
}

Json steps_json(const std::vector<AnsweredStep>& steps) {
  Json list = Json::array();
  for (const AnsweredStep& step : steps) {
    if (step.grind != 0)
      list.push(Json::object({{"id", step.grind}, {"question", step.question}, {"answer", step.answer}}));
  }
  return list;
}

}  // namespace grinder
