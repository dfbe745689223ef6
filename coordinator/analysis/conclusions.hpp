#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "coordinator/analysis/chaos_conclusion.hpp"
#include "coordinator/analysis/comparison.hpp"
#include "coordinator/analysis/ladder_conclusion.hpp"
#include "coordinator/analysis/search_conclusion.hpp"
#include "coordinator/analysis/suspect_conclusion.hpp"
#include "coordinator/analysis/verdict.hpp"

// All that follows from a grind's runs, as data. coordinator/wording puts it in sentences.
namespace grinder {

// What a grind and its reruns show together.
struct InvestigationConclusion {
  std::vector<GrindId> grinds;
  std::optional<SuspectConclusion> suspects;
  std::vector<Comparison> comparisons;
  bool repeats_seeds = false;  // This grind's runs are left out for that reason.
  // Set if nothing pins this grind's build, so that its runs stand apart from those of the grind that it repeats.
  std::optional<GrindId> unpinned_rerun_of;
};

// The failing runs had other runs beside them in the same directory, and the test has not yet been tried alone.
struct SharedDirectory {
  int64_t slots = 0;
  RerunStep step;
};

struct Conclusions {
  std::optional<Verdict> verdict;
  std::optional<SearchConclusion> search;
  // A search has no suspects, since its runs differ in more than their machines.
  std::vector<SuspectConclusion> suspects_by_variant;
  std::vector<SuspectConclusion> suspects_by_group;  // For the largest groups.
  size_t worst_variant = 0;                          // The one with most failures.
  std::vector<Comparison> comparisons;               // For each variant after the baseline.
  std::optional<InvestigationConclusion> investigation;
  std::optional<LadderConclusion> ladder;
  std::optional<ChaosConclusion> chaos;
  std::optional<Bursts> bursts;  // Of the variant with most failures among those that have any.
  std::optional<SharedDirectory> shared_directory;
  std::optional<ReplayStep> commonest_failure;
  // Of a suite whose runs are judged whole.
  std::optional<std::pair<CaseOverview, ListCasesStep>> cases;
};

// These are called only if there are failures on several machines to explain.
struct FleetSource {
  std::function<std::vector<Machine>()> machines;  // Those that are known now.
  std::function<HashedEnvironment(MachineId)> environment;
};

// `members` are the grinds of its investigation, in order.
Conclusions conclude(const GrindFacts& grind, const std::vector<GrindFacts>& members, const FleetSource& fleet);

}  // namespace grinder
