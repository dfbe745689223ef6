#pragma once

#include <string>

#include "coordinator/text/terminal.hpp"
#include "schema/base/json.hpp"

// A grind's JSON as text for a terminal. No I/O.
namespace grinder {

// How a grind is to be shown, and what goes with it besides its JSON.
struct GrindView {
  bool is_full = false;    // Otherwise the text is cut to fit a screen.
  std::string connection;  // Added to the grinder commands that it suggests.
  bool has_dashboard = false;
  Json trouble;  // The first failure, or with none the first run that said nothing about the test.
  std::string log_of_trouble;
};

std::string grind_text(const Json& grind, const GrindView& view, const Style& style);

// The answer, and then its details or all that was concluded. They are not yet safe to print.
Strings sentences_of(const Json& grind, bool all);

// "2026-01-31 12:00", of a time as the API gives it.
std::string minute_of(const std::string& time);
// What a search found, or the verdict of any other grind.
const std::string& result_word(const Json& grind);

// What a rerun changed, a line each.
std::string changes_text(const Json& grind);

std::string coloured_verdict(const std::string& verdict, const std::string& text, const Style& style);

}  // namespace grinder
