#pragma once

#include "coordinator/text/terminal.hpp"
#include "schema/base/json.hpp"

namespace grinder {

// A hunt's JSON for a terminal. `connection` is what a later command must be given to reach the same coordinator.
std::string hunt_text(const Json& hunt, bool with_steps, const std::string& connection, const Style& style);

// "19  Does it fail under chaos? It failed 1 of 12."
std::string step_line(const Json& step);
// What ends the text of a hunt or a triage: the question at hand, the warnings and the steps.
std::string inquiry_footer(const Json& inquiry, bool with_steps, const Style& style);

// A bug report. `recipe` is the JSON of that grind, or null.
std::string hunt_markdown(const Json& hunt, const Json& recipe);

}  // namespace grinder
