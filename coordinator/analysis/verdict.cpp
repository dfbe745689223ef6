#include "coordinator/analysis/verdict.hpp"

#include <algorithm>

#include "coordinator/analysis/search_conclusion.hpp"

namespace grinder {

Verdict verdict_from(GrindState state, const Tally& total, const UncountedTrouble& trouble) {
  if (total.failures() > 0 && total.failures() == total.runs()) return Verdict::failed;
  if (total.failures() > 0 || trouble.late_failures > 0) return Verdict::flaky;
  if (trouble.intermittent_errors > 0) return Verdict::no_verdict;
  if (state == GrindState::cancelled || total.uncounted() > 0 || total.runs() == 0) return Verdict::no_verdict;
  return Verdict::passed;
}

std::optional<Verdict> verdict_of(const GrindFacts& grind) {
  if (!grind.record.ended_at) return std::nullopt;
  return verdict_from(grind.record.state, grind.total(), {grind.late_failures, grind.record.intermittent_errors});
}

std::optional<Verdict> listed_verdict_of(const GrindFacts& grind) {
  const std::optional<Verdict> verdict = verdict_of(grind);
  const std::optional<SearchConclusion> search = verdict ? conclude_search(grind) : std::nullopt;
  if (!search) return verdict;
  if (search->finding == SearchFinding::undecided || search->finding == SearchFinding::not_reproduced)
    return Verdict::no_verdict;
  return grind.spec.search.chooses_runs() ? std::nullopt : verdict;
}

std::optional<Seconds> seconds_left(const GrindFacts& grind, Seconds wall_now) {
  const GrindRecord& record = grind.record;
  const StopRules& stop = grind.spec.stop;
  if (record.ended_at || !record.started_at || !record.waiting.empty()) return std::nullopt;
  const Seconds elapsed = std::max(0.0, wall_now - *record.started_at);
  const auto finished = static_cast<double>(grind.total().finished());
  std::optional<Seconds> left;
  const bool open_ended = (stop.any() && grind.spec.given["runs"].is_null()) || grind.spec.replays_runs();
  if (finished > 0 && !open_ended) left = elapsed / finished * (static_cast<double>(record.planned) - finished);
  if (stop.seconds) left = std::min(std::max(0.0, *stop.seconds - elapsed), left.value_or(*stop.seconds));
  return left;
}

}  // namespace grinder
