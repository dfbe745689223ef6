#include <fmt/core.h>

#include "coordinator/wording/numbers.hpp"
#include "coordinator/wording/sentences.hpp"

namespace grinder {
namespace {

std::string obstacle_text(const Comparison& comparison) {
  using enum Comparison::Obstacle;
  switch (*comparison.obstacle) {
    case both_always_fail:
      return fmt::format("It fails every time, like the baseline ({} against {}).",
                         k_of_n(comparison.on_failing_agents.variant), k_of_n(comparison.on_failing_agents.baseline));
    case not_run: return "It has no counted run.";
    case failed_where_baseline_did_not_run:
      return fmt::format("It failed {}, but not where the baseline ran.", k_of_n(comparison.on_all_agents));
    case neither_failed: return "Neither it nor the baseline failed.";
    case ran_where_baseline_never_failed: break;
  }
  return fmt::format("Its {} were where the baseline has never failed; it failed most on {}.",
                     count_of(comparison.on_all_agents.runs, "clean run"), comparison.worst_agent);
}

const char* claim_of(const Comparison& comparison) {
  switch (comparison.finding) {
    case PairVerdict::lower: return "fails less often than the baseline";
    case PairVerdict::higher: return "fails more often than the baseline";
    case PairVerdict::similar: return "fails about as often as the baseline, within a factor of two";
    case PairVerdict::undecided: break;
  }
  const HostComparison& counts = comparison.on_failing_agents;
  return counts.variant.failures > 0 && counts.baseline.failures > 0 ? "still fails, no evidence of a change"
                                                                     : "no evidence of a change yet";
}

std::string basis_of(const Comparison& comparison) {
  if (comparison.p) return *comparison.p < 0.0001 ? "p < 0.0001" : fmt::format("p = {:.2g}", *comparison.p);
  return fmt::format("judged on {} in which only the baseline failed, and {} in which only this did",
                     count_of(comparison.pairs.baseline_only, "pair"), comparison.pairs.variant_only);
}

}  // namespace

std::string sentence_for(const Comparison& comparison) {
  if (comparison.obstacle)
    return comparison.variant + ": no evidence. " + obstacle_text(comparison) + left_out_text(comparison.runs_left_out);
  std::string text =
      fmt::format("{}: {}. {} against {}{} ({}).", comparison.variant, claim_of(comparison),
                  k_of_n(comparison.on_failing_agents.variant), k_of_n(comparison.on_failing_agents.baseline),
                  comparison.common_agents > 1 ? " on the agents that failed" : "", basis_of(comparison));
  if (!comparison.interleaved)
    text += " This is weaker evidence: the runs were not interleaved, so something else may have changed between them.";
  if (comparison.vanishes_alone)
    text +=
        " It never failed at one slot, so runs may share a port or path: try $GRINDER_PORT, $TMPDIR or --isolate-net.";
  return text + left_out_text(comparison.runs_left_out);
}

}  // namespace grinder
