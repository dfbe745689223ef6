#pragma once

#include <sys/types.h>

#include <string>

#include "schema/base/text.hpp"

namespace grinder {

struct Subprocess {
  Strings arguments;        // The first is looked up in PATH.
  Strings extra_variables;  // NAME=VALUE, in place of any inherited one.
  int input = -1;           // These are /dev/null if negative.
  int output = -1;
  int errors = -1;
};

// Starts it in a session of its own, out of reach of the terminal, with no other descriptor. Throws std::system_error.
pid_t start(const Subprocess& process);

[[noreturn]] void replace_process(Strings arguments);

std::string own_host_name();

// Its exit code, or 128 and the signal.
int wait_for(pid_t pid);

}  // namespace grinder
