#pragma once

#include "coordinator/analysis/suspect_conclusion.hpp"
#include "coordinator/builds/build_facts.hpp"

// What a project's main branch shows about a case.
namespace grinder {

// Which label or machine its failures follow.
SuspectConclusion suspects_in(const CaseInBuilds& record);

// With more failures in a part, something that they share has broken, which says nothing about any one of them.
inline constexpr int64_t most_failures_of_flakes = 20;

struct FlakeEvidence {
  FlakeSign sign = FlakeSign::retried;
  BuildId failed_in = 0;
};

// `runs` are the latest on the main branch, on machines with the same labels, newest first.
std::optional<FlakeEvidence> evidence_of_flake(const std::vector<CaseInPart>& runs);

}  // namespace grinder
