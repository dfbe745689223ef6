#pragma once

#include <set>
#include <vector>

#include "coordinator/failures/likeness.hpp"

namespace grinder {

struct SeenFailure {
  FailureForm form;
  std::set<int64_t> builds;  // Any numbers that tell apart the builds in which it was seen.
};

// Only the first so many forms are compared by their titles. The rest go by their signatures.
inline constexpr size_t max_forms_followed = 100;

// Sorts forms into lineages, each of which is one failure followed across builds. For each form it gives the index of
// the first of its lineage. Two failures that one build has shown side by side are never joined, and a form that is
// equally like both joins neither.
std::vector<size_t> lineages_of(const std::vector<SeenFailure>& seen, Likeness least);

}  // namespace grinder
