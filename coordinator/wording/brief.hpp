#pragma once

#include "coordinator/wording/sentences.hpp"

namespace grinder {

// What a result begins with: its answer, the few other things that matter, and one step to take next.
struct Brief {
  std::string answer;
  Strings details;
  std::optional<NextStep> step;
};

Brief brief_of(const GrindFacts& grind, const Conclusions& conclusions);

}  // namespace grinder
