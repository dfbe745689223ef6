#pragma once

#include <map>
#include <string>

#include "schema/model/machine.hpp"

namespace grinder {

// A grind's spec without what only means something in its investigation, so that `run --spec` takes it.
Json standalone_spec(Json spec);

// A grind's JSON as a report to paste into a bug. Users' text cannot become markup, a link or a mention in it.
std::string markdown_report(const Json& grind, const std::map<MachineId, Machine>& machines);

}  // namespace grinder
