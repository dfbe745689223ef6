#include "schema/model/ladders.hpp"

#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace grinder {
namespace {

Json rung(const std::string& name, const Strings& flags) {
  return Json::object({{"name", name}, {"jit", flags}});
}

// With -Xbatch a thread waits for its compiled code, which a short test would otherwise never run.
Json hotspot_ladder() {
  return Json::Array{rung("interpreter", {"-Xint"}),
                     rung("c1", {"-Xbatch", "-XX:TieredStopAtLevel=1"}),
                     rung("c1-profiled", {"-Xbatch", "-XX:TieredStopAtLevel=3"}),
                     rung("tiered", {"-Xbatch"}),
                     rung("c2", {"-Xbatch", "-XX:-TieredCompilation"}),
                     rung("compile-all", {"-Xcomp"})};
}

Json openj9_ladder() {
  Json::Array rungs{rung("interpreter", {"-Xint"})};
  for (const std::string level : {"noOpt", "cold", "warm", "hot", "veryHot", "scorching"}) {
    rungs.push_back(rung(lower_case(level), {"-Xjit:count=0,optLevel=" + level}));
  }
  return rungs;
}

}  // namespace

Json ladder_variants(std::string_view name) {
  const std::string jvm = lower_case(name);
  if (jvm == "hotspot") return hotspot_ladder();
  if (jvm == "openj9") return openj9_ladder();
  throw BadInput("ladder", "expected hotspot or openj9, got \"" + shortened(printable(name), 60) + "\"");
}

}  // namespace grinder
