#pragma once

#include <string>

#include "coordinator/text/terminal.hpp"
#include "schema/base/json.hpp"

// The parts of a grind's text that can be made shorter. Each begins with an empty line, or is empty.
namespace grinder {

// How much of each part there is room for.
struct Room {
  size_t rows = 40;  // Of a table.
  size_t groups = 10;
  size_t lines_of_a_group = 3;
  size_t lines_of_the_log = 12;
  bool for_each_variant = true;  // Tables by machine, and not only those of the variant with most failures.
  bool for_costs = true;
};

std::string rate_table(const std::string& heading, Json::Array tallies, size_t most_rows, const Style& style);
// By label and by agent. Labels that every run had say nothing about where it fails, so they share one line.
std::string machine_tables(const Json& variant, const std::string& suffix, const Room& room, const Style& style);
// For a bisect or narrow, whose rates by machine would pool good and bad candidates, it is by candidate.
std::string rates_text(const Json& grind, const Room& room, const Style& style);
// By condition of --chaos, for each variant that draws among several.
std::string conditions_text(const Json& grind, const Room& room, const Style& style);
std::string groups_text(const Json& grind, const Room& room, const Style& style);
std::string cases_text(const Json& grind, const Room& room, const Style& style);
std::string measures_text(const Json& grind, const Room& room, const Style& style);

// "2 error, 1 empty"
std::string not_counted(const Json& tally, bool cancelled_too);

inline std::string text_of(const Json& value) {
  return printable(value.text());
}

}  // namespace grinder
