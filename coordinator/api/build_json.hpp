#pragma once

#include "coordinator/store/build_reader.hpp"

// The schemas of CI builds in schema/openapi.json.
namespace grinder {

Json build_brief_json(const Build& build, const std::string& base_url);
Json build_json(BuildReader& reader, const Build& build, const std::string& base_url);
Json failure_json(const BuildFailure& failure);
Json case_history_json(BuildReader& reader, const std::string& project, const std::string& name,
                       const CaseInBuilds& record);
// On the main branch.
Tally total_of(const CaseInBuilds& record);

}  // namespace grinder
