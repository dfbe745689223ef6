#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "coordinator/analysis/grind_facts.hpp"

// What a grind amounts to. Every front end shows these words, so they all say the same.
namespace grinder {

// Nothing until the grind has ended.
std::optional<std::string_view> verdict_of(const GrindFacts& grind);

std::string summary_of(const GrindFacts& grind);

// The stored warnings, and those that follow from the counts.
Strings warnings_of(const GrindFacts& grind);

// At the pace so far. Nothing where a stop rule makes it unknowable.
std::optional<Seconds> seconds_left(const GrindFacts& grind, Seconds wall_now);

}  // namespace grinder
