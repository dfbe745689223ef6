#include "schema/model/ladders.hpp"

#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace grinder {
namespace {

// With -Xbatch a thread waits for its compiled code, which a short test would otherwise never run.
std::vector<Rung> hotspot_ladder() {
  return {{"interpreter", "the interpreter", {"-Xint"}},
          {"c1", "C1", {"-Xbatch", "-XX:TieredStopAtLevel=1"}},
          {"c1-profiled", "C1", {"-Xbatch", "-XX:TieredStopAtLevel=3"}},
          {"tiered", "C2", {"-Xbatch"}},
          {"c2", "C2", {"-Xbatch", "-XX:-TieredCompilation"}},
          {"compile-all", "-Xcomp", {"-Xcomp"}}};
}

std::vector<Rung> openj9_ladder() {
  std::vector<Rung> rungs{{"interpreter", "the interpreter", {"-Xint"}}};
  for (const std::string level : {"noOpt", "cold", "warm", "hot", "veryHot", "scorching"})
    rungs.push_back({lower_case(level), "optLevel=" + level, {"-Xjit:count=0,optLevel=" + level}});
  return rungs;
}

}  // namespace

const std::map<std::string, std::vector<Rung>>& ladders() {
  static const std::map<std::string, std::vector<Rung>> all = {{"hotspot", hotspot_ladder()},
                                                               {"openj9", openj9_ladder()}};
  return all;
}

Json ladder_variants(std::string_view name) {
  const auto ladder = ladders().find(lower_case(name));
  if (ladder == ladders().end())
    throw BadInput("ladder", "expected hotspot or openj9, got \"" + shortened(printable(name), 60) + "\"");
  Json variants = Json::array();
  for (const Rung& rung : ladder->second) variants.push(Json::object({{"name", rung.name}, {"jit", rung.flags}}));
  return variants;
}

}  // namespace grinder
