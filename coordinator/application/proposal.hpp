#pragma once

#include <optional>
#include <vector>

#include "coordinator/application/draft.hpp"
#include "coordinator/store/reader.hpp"
#include "coordinator/targets/target.hpp"

namespace grinder {

// The grind that a rerun, verification or search starts from.
struct Origin {
  GrindFacts grind;
  std::vector<GrindFacts> investigation;
  Json shown_spec;  // As it ran, with its defaults, even if `grind` is seen by one case.
};

// What a draft comes to once its target or origin is filled in: a whole spec, which nothing pins yet.
struct Proposal {
  Spec spec;
  Strings warnings;
  std::optional<Origin> origin;
  Strings wanted_agents;  // Those that were asked for because they failed.
};

// Throws BadInput, NotFound, Forbidden or Conflict.
Proposal proposal_from(Draft draft, const Requester& requester, Reader& reader, const Platforms& platforms);

}  // namespace grinder
