#pragma once

#include <string>

#include "agent/process/supervisor.hpp"
#include "schema/model/messages.hpp"
#include "schema/model/spec.hpp"

// From a spec to the words and variables of one run. No I/O.
namespace grinder {

struct RunPlace {
  const Machine& machine;
  AssignedRun run;
  int slot = 1;
  int port = 0;
  std::string out;
  std::string tmp;
};

// These throw BadInput if a placeholder names a label that the machine lacks.
std::string with_run_values(std::string_view text, const RunPlace& place);
Strings arguments_for(const Spec& spec, const Variant& variant, const RunPlace& place);
Environment environment_for(const Variant& variant, const RunPlace& place, const Environment& inherited, const std::string& directory);

}  // namespace grinder
