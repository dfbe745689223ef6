#pragma once

#include <vector>

#include "agent/verdict/run_cases.hpp"

namespace grinder {

// Turns the judgement of a whole run into that of the case which the evidence asks about.
void judge_by_case(const Evidence& evidence, const std::vector<RunCase>& cases, Judgement& judgement);

// A run that was to be shuffled is an error unless its runner says that it was.
void check_shuffled(const Evidence& evidence, Judgement& judgement);

}  // namespace grinder
