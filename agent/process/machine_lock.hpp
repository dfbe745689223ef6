#pragma once

#include <string>

#include "schema/base/files.hpp"

namespace grinder {

// A lock among all users' processes on this machine, held as long as the descriptor; none if another has it.
// It is an abstract socket name, so it needs no shared directory and cannot go stale.
Fd try_machine_lock(const std::string& name);

// A hundred ports that no other slot on this machine has.
struct PortRange {
  int first = 0;
  Fd lock;
};

// Throws std::runtime_error if all are taken.
PortRange reserve_ports();

}  // namespace grinder
