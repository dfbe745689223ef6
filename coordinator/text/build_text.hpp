#pragma once

#include "coordinator/text/terminal.hpp"
#include "schema/base/json.hpp"

// The JSON of CI builds as text for a terminal.
namespace grinder {

std::string build_text(const Json& build, const Style& style);
std::string build_list_text(const Json& page, const Style& style);
std::string red_cases_text(const Json& ranking, const Style& style);
std::string case_history_text(const Json& history, const Style& style);

}  // namespace grinder
