#pragma once

#include "coordinator/cli/ci_variables.hpp"
#include "coordinator/cli/invocation.hpp"

// From a command line to the request that records a CI build.
namespace grinder {

CiJob current_ci_job();

// The fields that say where the build comes from: by its options, then by the CI system, and then by git.
Json build_fields(const Invocation& invocation, const CiJob& job);

// Its "reports". A directory stands for the .xml and .tap files below it, and "-" for stdin. A missing file throws
// BadInput, unless `is_partial`: it is then sent as an empty report, which marks the build as incomplete.
Json reports_at(const Strings& paths, bool is_partial);

}  // namespace grinder
