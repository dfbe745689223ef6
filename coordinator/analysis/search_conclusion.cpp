#include "coordinator/analysis/search_conclusion.hpp"

#include <algorithm>

namespace grinder {
namespace {

std::optional<NextStep> more_runs(const GrindFacts& grind) {
  if (!grind.record.ended_at) return std::nullopt;
  return RerunStep{.grind = grind.record.id, .runs = std::min<int64_t>(grind.spec.runs * 4, 1'000'000)};
}

SearchConclusion conclude_verify(const GrindFacts& grind) {
  const Search& search = grind.spec.search;
  const Tally total = grind.total();
  const GrindId id = grind.record.id;
  VerifyResult result{
      {search.baseline_failures, search.baseline_runs}, search.needed_runs, grind.spec.runs, total[Outcome::pass]};
  for (const FailureGroup& group : grind.groups) {
    const auto is_it = [&group](const FailureName& name) { return same_failure(name, group.name()); };
    if (std::none_of(grind.verified.begin(), grind.verified.end(), is_it)) continue;
    result.failure = {group.example, group.title};
    return {SearchFinding::still_fails, total, result, ReplayStep{id, group.example}};
  }
  if (!grind.groups.empty()) {
    result.failure = {grind.groups[0].example, grind.groups[0].title};
    return {SearchFinding::other_failure, total, result, ReadLogStep{id, result.failure->run}};
  }
  if (grind.late_failures > 0) return {SearchFinding::other_failure, total, result};
  result.intermittent_errors = grind.record.intermittent_errors;
  if (result.intermittent_errors > 0) return {SearchFinding::undecided, total, result};
  if (grind.record.state == GrindState::done && result.clean_runs >= result.needed_runs)
    return {SearchFinding::fixed, total, result};
  if (result.needed_runs <= result.budget) return {SearchFinding::undecided, total, result};
  return {
      SearchFinding::undecided, total, result,
      RerunStep{
          .grind = search.baseline, .where_failed = true, .until_failures = 10, .runs = 100'000, .same_build = true}};
}

SearchConclusion conclude_bisect(const GrindFacts& grind) {
  const Json& found = grind.record.findings;
  const Strings& values = grind.spec.search.values;
  const int64_t first = found["first"].integer();
  const int64_t last = found["last"].integer();
  BisectResult result{.over_commits = grind.spec.search.over_commits,
                      .first = values.at(first),
                      .last = values.at(last),
                      .range_size = last - first + 1,
                      .is_oldest = first == 0,
                      .confidence = found["confidence"].number(),
                      .skipped = found["skipped"].texts(),
                      .other_failures = found["other_failures"].integer()};
  for (const Json& candidate : found["candidates"].items()) {
    result.candidates.push_back({candidate["value"].text(),
                                 candidate["probability"].number(),
                                 {candidate["failures"].integer(), candidate["runs"].integer()}});
  }
  if (!found["done"].flag()) return {SearchFinding::undecided, grind.total(), result, more_runs(grind)};
  // Skipped candidates hide the culprit, and more runs would not change that.
  if (first != last) return {SearchFinding::undecided, grind.total(), result};
  if (!result.over_commits) return {SearchFinding::found, grind.total(), result};
  return {SearchFinding::found, grind.total(), result, ShowCommitStep{result.first}};
}

SearchConclusion conclude_narrow(const GrindFacts& grind) {
  const Json& found = grind.record.findings;
  const Strings& lines = grind.spec.search.values;
  Selection selection{static_cast<size_t>(found["unsettled"].integer()), {}};
  for (const Json& line : found["kept"].items()) selection.kept.push_back(line.integer());
  const NarrowResult result{.items = selected_lines(lines, selection),
                            .lines = lines.size(),
                            .needed_lines = selection.kept.size(),
                            .unsettled_lines = selection.start,
                            .confidence = found["confidence"].number(),
                            .other_failures = found["other_failures"].integer()};
  if (!found["done"].flag()) return {SearchFinding::undecided, grind.total(), result, more_runs(grind)};
  return {SearchFinding::found, grind.total(), result};
}

SearchConclusion conclude_unreproduced(const GrindFacts& grind) {
  const Search& search = grind.spec.search;
  Unreproduced result{
      .is_commit = search.over_commits, .group = search.group, .why_uncounted = grind.first_uncounted_reason};
  if (search.kind == Search::Kind::bisect) result.candidate = search.values.back();
  const bool gave_up = grind.record.state == GrindState::done && grind.total().runs() > 0;
  if (!gave_up) return {SearchFinding::undecided, grind.total(), result};
  return {SearchFinding::not_reproduced, grind.total(), result, more_runs(grind)};
}

}  // namespace

std::optional<SearchConclusion> conclude_search(const GrindFacts& grind) {
  const bool is_reproduced = grind.record.findings["reproduced"].flag();
  switch (grind.spec.search.kind) {
    case Search::Kind::verify: return conclude_verify(grind);
    case Search::Kind::bisect: return is_reproduced ? conclude_bisect(grind) : conclude_unreproduced(grind);
    case Search::Kind::narrow: return is_reproduced ? conclude_narrow(grind) : conclude_unreproduced(grind);
    case Search::Kind::none: break;
  }
  return std::nullopt;
}

}  // namespace grinder
