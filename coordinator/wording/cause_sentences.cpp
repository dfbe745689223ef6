#include <fmt/core.h>

#include "coordinator/wording/numbers.hpp"
#include "coordinator/wording/sentences.hpp"

namespace grinder {
namespace {

std::string rungs_text(const LadderConclusion::Rungs& rungs) {
  return list_some(rungs.names, 8) + " failed " + k_of_n(rungs.trials);
}

}  // namespace

std::string sentence_for(const LadderConclusion& ladder) {
  const std::string failure =
      ladder.group_title ? fmt::format("The failure \"{}\"", shortened(*ladder.group_title, 60)) : "The failure";
  switch (ladder.finding) {
    case LadderConclusion::Finding::needs:
      return fmt::format("{} needs {}: {}; {}.", failure, ladder.level, rungs_text(ladder.below),
                         rungs_text(ladder.failing));
    case LadderConclusion::Finding::needs_no_jit:
      return fmt::format("{} needs no JIT compiler: {}.", failure, rungs_text(ladder.failing));
    case LadderConclusion::Finding::undecided: break;
  }
  return fmt::format("{} has shown only from {} on, but too seldom to rule out the levels below: {}; {}.", failure,
                     ladder.level, rungs_text(ladder.below), rungs_text(ladder.failing));
}

std::string sentence_for(const Bursts& bursts) {
  return fmt::format(
      "The failures come in bursts: {} in about {} on {}. Allowing for that, the rate lies between {} and {}.",
      with_commas(bursts.failures), count_of(bursts.count, "burst"), list_some(bursts.agents, 3),
      percent(bursts.interval.low), percent(bursts.interval.high));
}

std::string sentence_for(const SharedDirectory& shared) {
  return fmt::format(
      "Up to {} runs shared one directory at the same time, so grinder itself may have caused these failures. One run "
      "at a time (-j1) would show that.",
      shared.slots);
}

}  // namespace grinder
