#pragma once

#include "coordinator/text/terminal.hpp"
#include "schema/base/json.hpp"

// Lists of test cases as text for a terminal.
namespace grinder {

// `connection` is added to the commands that it suggests.
std::string case_list_text(const Json& page, int64_t grind, const std::string& connection, const Style& style);
std::string cases_of_run_text(const Json& page, const Style& style);

}  // namespace grinder
