#pragma once

#include <optional>
#include <string>

#include "schema/base/files.hpp"

namespace grinder {

// Whose core it is, from the notes that the kernel writes into it.
struct CoreOrigin {
  pid_t parent = 0;
  pid_t session = 0;
  std::string program;
};

// Nothing if the file is not a core of this machine's kind.
std::optional<CoreOrigin> origin_of_core(const Fd& file);

bool dumps_core(int signal);

// Where this machine puts cores.
struct CorePattern {
  std::string glob;       // With * for whatever varies; relative to the directory of the process that crashed.
  std::string elsewhere;  // The program that takes them instead, if there is one.
};

CorePattern parse_core_pattern(std::string_view pattern, bool uses_pid);
const CorePattern& machine_core_pattern();

}  // namespace grinder
