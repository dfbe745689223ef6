#pragma once

#include "coordinator/text/terminal.hpp"
#include "schema/base/json.hpp"

namespace grinder {

std::string history_text(const Json& history, const Style& style);
// A page of the runs behind a history.
std::string history_runs_text(const Json& page, const Style& style);

}  // namespace grinder
