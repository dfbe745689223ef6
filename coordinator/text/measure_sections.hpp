#pragma once

#include <string>
#include <vector>

#include "schema/base/json.hpp"
#include "schema/base/text.hpp"

namespace grinder {

// Plain text, not yet made safe for a terminal or for Markdown.
struct Section {
  std::string title;
  std::vector<Strings> rows;  // The first is the heading.
  std::string alignment;      // An l or an r for each column.
  Strings notes;
};

// Time, memory, counts and profiles of a grind's JSON, as both the terminal and the Markdown report show them.
std::vector<Section> measure_sections(const Json& grind, bool with_costs = true);

}  // namespace grinder
