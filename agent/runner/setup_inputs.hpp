#pragma once

#include "agent/runner/launch_plan.hpp"

// What a set-up sees, and which part of that can change what it builds. No I/O.
namespace grinder {

// A run's environment without the JVM's flags and the spec's run_only variables, so that those need no set-up of their
// own.
Environment setup_environment(const Spec& spec, Variant variant, const RunPlace& place, const Environment& inherited,
                              const std::string& directory);

// `environment` without what differs from run to run, unless the script names it.
Environment lasting_part(Environment environment, const Spec& spec, const Variant& variant);

}  // namespace grinder
