#pragma once

#include "coordinator/text/terminal.hpp"
#include "schema/base/json.hpp"

// Both take a Triage of schema/openapi.json.
namespace grinder {

// `connection` is what a later command needs to reach the same coordinator. Unless `is_full`, long groups are cut.
std::string triage_text(const Json& triage, bool is_full, const std::string& connection, const Style& style);

// A comment for a pull request.
std::string triage_markdown(const Json& triage);

}  // namespace grinder
