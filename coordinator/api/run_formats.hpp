#pragma once

#include <string>

#include "coordinator/store/reader.hpp"

namespace grinder {

Json run_json(const RunRow& run, const Spec& spec);

// Text that a spreadsheet would take for a formula gets a leading apostrophe.
std::string csv_header(const Spec& spec);
std::string csv_row(const RunRow& run, const Spec& spec);

// One test case for each variant and agent, which fails if any of its runs did.
std::string junit_report(const GrindFacts& grind);
// For a search, one for each candidate instead.
std::string junit_report(const GrindFacts& grind, const std::vector<std::pair<std::string, Tally>>& candidates);

}  // namespace grinder
