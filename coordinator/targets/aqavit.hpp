#pragma once

#include <vector>

#include "schema/model/machine.hpp"
#include "schema/model/source.hpp"
#include "schema/model/spec.hpp"

// What the coordinator does for a spec whose harness is AQAvit. No I/O; mistakes throw BadInput, naming the parameter.
namespace grinder::aqavit {

// (aqavit_checks.cpp) TKG pastes its variables into shell text, so only values that stay text pass. Gives warnings.
Strings check(const Spec& spec);

// (aqavit_checks.cpp) For a parameter of the Grinder job that the target does not have. Why it has no effect here, or
// "" if it is not the job's. It is refused if ignoring it would run another test than was asked for.
std::string why_without_effect(const std::string& name, const std::string& value, const std::string& build_list);

// (aqavit_sources.cpp) What each variant's set-up fetches, if it is to run on these machines.
std::vector<std::vector<Source>> sources_of(const Spec& spec, const std::vector<Machine>& machines);

}  // namespace grinder::aqavit
