#pragma once

#include "coordinator/application/inquiries.hpp"

namespace grinder {

// A project that asks for the flakes of its main branch to be hunted.
struct HuntedProject {
  std::string name;
  std::string target;
  Seconds daily_budget = 3600;
  Seconds hunt_budget = 600;
};

// Starts a hunt for the project's latest kind of flaky failure that has had none, unless one is under way or the last
// 24 hours' hunts have used up its budget. It throws what start_hunt does.
std::optional<GrindId> hunt_next_flake(const HuntedProject& project, Seconds now, Grinds& grinds, Inquiries& inquiries,
                                       ReaderPool& readers);

}  // namespace grinder
