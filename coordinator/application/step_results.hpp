#pragma once

#include "coordinator/steps/step.hpp"
#include "coordinator/steps/step_result.hpp"
#include "coordinator/store/reader.hpp"

namespace grinder {

// Of a grind that has ended.
Spending spending_of(const GrindFacts& grind);

FailureKind kind_of_group(const GrindFacts& grind, const FailureGroup& group, Reader& reader);

// What the step's grind shows. In a suite, `wanted_cases` are looked at beside the worst ones.
StepResult result_of_step(const Step& step, const GrindFacts& grind, const Strings& wanted_cases, Reader& reader);

}  // namespace grinder
