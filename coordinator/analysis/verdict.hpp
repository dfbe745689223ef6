#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "coordinator/analysis/grind_facts.hpp"

namespace grinder {

// The numbers are stored, so they never change.
enum class Verdict : uint8_t { passed = 0, flaky = 1, failed = 2, no_verdict = 3 };

inline constexpr std::array<std::string_view, 4> verdict_names = {"passed", "flaky", "failed", "no_verdict"};

// What went wrong in attempts that are in no tally.
struct UncountedTrouble {
  int64_t late_failures = 0;
  int64_t intermittent_errors = 0;
};

// Of a grind that has ended. A failure that arrives too late to count can still change it.
Verdict verdict_from(GrindState state, const Tally& total, const UncountedTrouble& trouble);
// Nothing until the grind has ended.
std::optional<Verdict> verdict_of(const GrindFacts& grind);
// The one that a list files it under. The runs of a search pass and fail by design, so a search has none once it has
// its answer. Until then it has no verdict, however clean its runs were.
std::optional<Verdict> listed_verdict_of(const GrindFacts& grind);

// How long the grind will go on at its pace so far. Nothing where a stop rule makes that unknowable.
std::optional<Seconds> seconds_left(const GrindFacts& grind, Seconds wall_now);

}  // namespace grinder
