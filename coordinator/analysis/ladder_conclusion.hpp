#pragma once

#include <optional>

#include "coordinator/analysis/grind_facts.hpp"
#include "coordinator/analysis/next_step.hpp"
#include "schema/model/ladders.hpp"

namespace grinder {

// How much compiling a grind's commonest failure needs.
struct LadderConclusion {
  enum class Finding : uint8_t {
    needs,         // It starts at `level`.
    needs_no_jit,  // The interpreter has it too.
    undecided,     // It has shown from `level` on, but too seldom to clear the rungs below.
  };

  struct Rungs {
    Strings names;
    Trials trials;
  };

  Finding finding = Finding::undecided;
  std::string level;
  Rungs below;
  Rungs failing;                           // Those of that level.
  std::optional<std::string> group_title;  // Set if there are other failures too.
  std::optional<RerunStep> step;
};

// Nothing unless the grind's variants include a ladder, and some rung has failed.
std::optional<LadderConclusion> conclude_ladder(const GrindFacts& grind);

}  // namespace grinder
