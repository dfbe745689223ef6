#pragma once

#include "agent/chaos/symbolizer.hpp"
#include "schema/model/chaos.hpp"

// Between the stacks at which the library pauses and the places that people read and type. No I/O.
namespace grinder {

// One side of a call, and how the run came there.
struct CallSite {
  std::string call;
  bool after = false;
  bool in_worker = false;
  std::vector<SourceFrame> frames;  // The innermost first.

  // The innermost frame that is the test's own, or failing that the innermost that does more than lock or wait.
  SourceFrame own_frame() const;
};

// By the number that the library gives each.
const Strings& pausable_calls();

// A place that names a call means its own frame. One that does not may mean any frame.
bool is_at(const CallSite& site, const PausePlace& place);

// Pauses at one place become one entry.
std::vector<ListedPause> listed_pauses(const std::vector<std::pair<CallSite, Seconds>>& pauses);

}  // namespace grinder
