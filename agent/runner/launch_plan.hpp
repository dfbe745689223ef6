#pragma once

#include <string>

#include "agent/process/supervisor.hpp"
#include "agent/tools/instruments.hpp"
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
  std::string items;  // For narrow: the file of the lines to try.
  const Parameters* parameters = nullptr;
  std::string test_case;
};

// Where the variant has JIT flags, {{jit}} gives them, and `jit_placed` says whether it stood anywhere.
// These throw BadInput if a placeholder names a label that the machine lacks.
std::string with_run_values(std::string_view text, const RunPlace& place);
Instruments instruments_for(const Spec& spec, const Variant& variant, const RunPlace& place);
Launch launch_for(const Spec& spec, const Variant& variant, const RunPlace& place, Environment environment);
Strings wrap_for(const Variant& variant, const RunPlace& place);
Environment environment_for(const Variant& variant, const RunPlace& place, const Environment& inherited,
                            const std::string& directory);

// The part of it that differs for every run.
Environment numbering_of(const AssignedRun& run);

// The cores for a run that is confined to `wanted` of those `allowed`. Slots get different ones while there are enough.
std::vector<int> cores_for(const std::vector<int>& allowed, int wanted, int slot);

}  // namespace grinder
