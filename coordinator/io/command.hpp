#pragma once

#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>

#include "schema/base/clock.hpp"
#include "schema/base/text.hpp"

namespace grinder {

struct CommandCall {
  Strings arguments;
  Strings extra_variables;
  std::string_view input;  // It never touches a disk.
  Seconds time_limit = 60;
  std::optional<Seconds> patience;  // The longest that it may print nothing.
  std::stop_token stop;
};

struct CommandEnd {
  int code = 0;
  std::string output;
  std::string errors;
};

// The command was killed, at a limit or because it was told to stop.
class CutShort : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

// Runs another program to its end. Throws CutShort, or std::system_error if it cannot be started.
CommandEnd run_command(const CommandCall& call);

}  // namespace grinder
