#pragma once

#include "coordinator/api/jenkins_formats.hpp"
#include "coordinator/store/reader.hpp"
#include "coordinator/targets/target.hpp"

// Targets as Jenkins' jobs, and their grinds as its builds and queue items. No I/O.
// A queue item has its grind's number. Builds are numbered within their job, as scripts that read nextBuildNumber
// expect.
namespace grinder::jenkins {

// As in Jenkins, `builds` lists no more than these.
inline constexpr size_t most_builds_listed = 100;

// Nothing while it runs.
std::optional<std::string_view> result_of(const GrindFacts& grind, const Target& target);
// Whether it is one of the builds that a name such as lastStableBuild stands for the newest of.
bool can_be_called(std::string_view permalink, const GrindFacts& grind, const Target& target);
Strings permalink_names();

// A job's builds, as far as a request needs them.
struct Builds {
  std::vector<GrindFacts> latest;  // Newest first.
  std::map<std::string, GrindFacts> by_permalink;
};

// `latest` are newest first.
Json job_link(const Target& target, const std::vector<GrindFacts>& latest, const std::string& base_url);
// Builds are links, with as much more as `tree` asks for. It lists allBuilds only if that names them.
Json job_json(const Target& target, const Builds& builds, const Tree& tree, const std::string& base_url,
              Seconds wall_now);
Json build_json(const GrindFacts& grind, const Target& target, const std::string& base_url, Seconds wall_now);
Json queue_item_json(const GrindFacts& grind, const Target& target, const std::string& base_url);

// All but its end. As the grind goes on this only ever grows, since clients read it by offset.
std::string console_so_far(const GrindFacts& grind, const ConsoleRecord& record, const std::string& base_url);

// The parameters of a request to build, from its query and form. Throws BadInput.
Json parameters_from(const std::vector<std::pair<std::string, std::string>>& fields);

}  // namespace grinder::jenkins
