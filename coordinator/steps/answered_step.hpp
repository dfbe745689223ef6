#pragma once

#include <vector>

#include "coordinator/steps/step_result.hpp"

namespace grinder {

// A finished step in words.
struct AnsweredStep {
  GrindId grind = 0;  // 0 if it could not be started.
  std::string question;
  std::string answer;
};

// The answer of a step in which no run counted.
std::string answer_without_verdict(const StepResult& result);

// The "steps" of a hunt or a triage, which are those that have a grind.
Json steps_json(const std::vector<AnsweredStep>& steps);

}  // namespace grinder
