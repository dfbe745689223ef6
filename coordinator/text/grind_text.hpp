#pragma once

#include <string>

#include "coordinator/text/terminal.hpp"
#include "schema/base/json.hpp"

// A grind's JSON as text for a terminal. No I/O.
namespace grinder {

// `connection` is added to the grinder commands that it suggests.
std::string grind_text(const Json& grind, const std::string& connection, const Style& style);

std::string history_text(const Json& history, const Style& style);

// What a rerun changed, a line each.
std::string changes_text(const Json& grind);

// The last lines of a log, indented and safe to print.
std::string log_excerpt(std::string_view log, size_t lines);

std::string coloured_verdict(const std::string& verdict, const std::string& text, const Style& style);

}  // namespace grinder
