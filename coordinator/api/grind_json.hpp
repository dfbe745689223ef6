#pragma once

#include "coordinator/analysis/grind_facts.hpp"
#include "coordinator/wording/tally_json.hpp"

namespace grinder {

inline constexpr std::array<std::string_view, 4> state_names = {"queued", "running", "done", "cancelled"};

// The GrindBrief and Grind of schema/openapi.json.
Json brief_json(const GrindFacts& grind, const std::string& base_url, Seconds wall_now);
Json grind_json(const GrindFacts& grind, const std::string& base_url, Seconds wall_now);

Json case_counts_json(const CaseOverview& overview);
// A NamedTally for each.
Json tally_rows(const std::map<std::string, Tally>& tallies);

}  // namespace grinder
