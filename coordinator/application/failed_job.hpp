#pragma once

#include "coordinator/application/builds.hpp"
#include "coordinator/triage/triage_goal.hpp"

namespace grinder {

// The results of one CI job, as a triage needs them.
struct FailedJob {
  BuildOrigin origin;
  BuildId build = 0;  // 0 if it is not recorded.
  std::vector<RedBuildCase> cases;
  Strings problems;
  Strings warnings;
};

// It records the results too, if the token may. Broken reports are problems of the job, and are not refused.
FailedJob job_of_reports(BuildRequest request, const Token& token, Builds& builds, ReaderPool& readers);

// Throws NotFound, or BadInput if its parts failed on machines that differ and none is chosen.
FailedJob job_of_build(BuildId id, std::optional<PartId> part, ReaderPool& readers);

}  // namespace grinder
