#pragma once

#include <string>

#include "coordinator/analysis/grind_facts.hpp"

// What a grind amounts to. Every front end shows these words, so they all say the same.
namespace grinder {

std::string summary_of(const GrindFacts& grind);

// The stored warnings, and those that follow from the counts.
Strings warnings_of(const GrindFacts& grind);

}  // namespace grinder
