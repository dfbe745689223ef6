#pragma once

#include "coordinator/store/reader.hpp"
#include "coordinator/targets/target.hpp"

// Targets as Jenkins' jobs, and their grinds as its builds and queue items. No I/O.
// A queue item has its grind's number. Builds are numbered within their job, as scripts that read nextBuildNumber
// expect.
namespace grinder::jenkins {

// Nothing while it runs.
std::optional<std::string_view> result_of(const GrindFacts& grind, const Target& target);
// The newest of `builds` that a name such as lastStableBuild stands for; null if there is none.
const GrindFacts* build_called(std::string_view name, const std::vector<GrindFacts>& builds, const Target& target);

// `builds` are the latest, newest first.
Json job_link(const Target& target, const std::vector<GrindFacts>& builds, const std::string& base_url);
Json job_json(const Target& target, const std::vector<GrindFacts>& builds, const std::string& base_url);
Json build_json(const GrindFacts& grind, const Target& target, const std::string& base_url, Seconds wall_now);
Json queue_item_json(const GrindFacts& grind, const Target& target, const std::string& base_url);

// All but its end. As the grind goes on this only ever grows, since clients read it by offset.
std::string console_so_far(const GrindFacts& grind, const ConsoleRecord& record, const std::string& base_url);

// The parameters of a request to build, from its query and form. Throws BadInput.
Json parameters_from(const std::vector<std::pair<std::string, std::string>>& fields);

}  // namespace grinder::jenkins
