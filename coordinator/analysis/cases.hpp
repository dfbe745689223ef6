#pragma once

#include <array>
#include <optional>
#include <vector>

#include "coordinator/analysis/grind_facts.hpp"

// A grind seen by its test cases.
namespace grinder {

// As runs of the case. One that passed only on a retry has failed, unless that is allowed.
Tally tally_of(const CaseCounts& counts, bool allows_retries = false);
CaseClass class_of(const CaseCounts& counts);

// One for each name, of the variant in which it fared worst. Flaky ones come first, those with most failures first
// among them, and those that failed in the same runs are neighbours.
std::vector<CaseSummary> ranked_cases(std::vector<CaseSummary> cases);

// Both failed in exactly the same runs, and in more than one, though not always.
bool fail_together(const CaseSummary& one, const CaseSummary& other);

CaseOverview overview_of(const std::vector<CaseSummary>& ranked);

// The grind as it would be had it been run with --case.
GrindFacts judged_by(GrindFacts grind, const CaseFacts& test);

// One run's cases before the one that is being explained.
struct Predecessors {
  GrindId grind = 0;
  RunNumber run = 0;
  bool failed = false;
  Strings names;  // In order.
};

// Whether the runs suggest that the case needs an earlier one in order to pass, and not in order to fail.
bool seems_to_need_a_forerunner(const std::vector<Predecessors>& runs);

}  // namespace grinder
