#pragma once

#include <map>
#include <string>

#include "schema/base/json.hpp"
#include "schema/model/parameters.hpp"

// The parameters of AQAvit's Grinder job, as the fields of a spec. No I/O.
namespace grinder {

// PLATFORM, in lower case, to a label expression.
using Platforms = std::map<std::string, std::string>;

Platforms aqavit_platforms();

// Sets "runs", "on" and "stop" as the parameters ask. Throws BadInput, naming the parameter.
void apply_grinder_parameters(Json& spec, const Parameters& parameters, const Platforms& platforms, Strings& warnings);

}  // namespace grinder
