#include "coordinator/analysis/search_conclusion.hpp"

#include <algorithm>

namespace grinder {
namespace {

std::optional<NextStep> more_runs(const GrindFacts& grind) {
  if (!grind.record.ended_at) return std::nullopt;
  // It did not use up the runs that it had.
  if (grind.record.state == GrindState::cancelled) return RerunStep{.grind = grind.record.id};
  return RerunStep{.grind = grind.record.id, .runs = std::min<int64_t>(grind.spec.runs * 4, 1'000'000)};
}

// The first of the verification's groups that is one of the failures that it looks for.
std::optional<VerifyResult::Failure> old_failure_in(const GrindFacts& grind) {
  const Search& search = grind.spec.search;
  for (const FailureGroup& group : grind.groups) {
    const FailureForm form(group.name(), group.title);
    Likeness to_verified = Likeness::none;
    Likeness to_others = Likeness::none;
    for (size_t index = 0; index < grind.old_failures.size(); ++index) {
      Likeness& best = index < search.signatures.size() ? to_verified : to_others;
      best = std::max(best, likeness_of(form, grind.old_failures[index]));
    }
    // Nothing is known of how a case failed if an old agent ran it, so any failure may be the old one.
    if (search.signatures.empty()) return VerifyResult::Failure{group.example, group.title};
    if (to_verified >= Likeness::reworded && to_verified >= to_others)
      return VerifyResult::Failure{group.example, group.title, to_verified == Likeness::reworded};
  }
  return std::nullopt;
}

std::optional<NextStep> step_to_decide(const GrindFacts& grind, const VerifyResult& result) {
  if (grind.record.state != GrindState::done || result.uncounted_runs > 0) return std::nullopt;
  if (result.control) {
    if (result.control->tally.runs() == 0) return std::nullopt;
    const int64_t runs = std::max(4 * grind.total().runs(), 2 * result.needed_runs);
    return VerifyStep{grind.record.id, std::min<int64_t>(runs, 1'000'000)};
  }
  if (result.needed_runs <= result.budget) return std::nullopt;
  return RerunStep{.grind = grind.spec.search.baseline,
                   .where_failed = true,
                   .until_failures = 10,
                   .runs = 100'000,
                   .same_build = true};
}

SearchConclusion conclude_verify(const GrindFacts& grind) {
  const Search& search = grind.spec.search;
  const Tally total = grind.total();
  const GrindId id = grind.record.id;
  const int64_t replayed = std::min(search.replayed_rounds(), total[Outcome::pass]);
  VerifyResult result{.baseline = {search.baseline_failures, search.baseline_runs},
                      .episodes = search.episodes,
                      .needed_runs = search.needed_runs,
                      .budget = grind.spec.runs,
                      .clean_runs = total[Outcome::pass] - replayed,
                      .replayed_seeds = replayed,
                      .uncounted_runs = total.uncounted(),
                      .failure = old_failure_in(grind),
                      .has_ended = grind.record.state == GrindState::done};
  if (grind.spec.control) result.control = {grind.control, grind.record.findings["pairs"].integer()};
  if (result.failure) return {SearchFinding::still_fails, total, result, ReplayStep{id, result.failure->run}};
  if (!grind.groups.empty()) {
    result.failure = {grind.groups[0].example, grind.groups[0].title};
    return {SearchFinding::other_failure, total, result, ReadLogStep{id, result.failure->run}};
  }
  if (grind.late_failures > 0) return {SearchFinding::other_failure, total, result};
  result.intermittent_errors = grind.record.intermittent_errors;
  if (result.intermittent_errors > 0) return {SearchFinding::undecided, total, result};
  const bool is_proven = result.control ? grind.record.findings["proven"].flag() && total.uncounted() == 0
                                        : result.clean_runs >= result.needed_runs;
  if (grind.record.state == GrindState::done && is_proven) return {SearchFinding::fixed, total, result};
  return {SearchFinding::undecided, total, result, step_to_decide(grind, result)};
}

std::optional<CommitNote> note_on(const GrindFacts& grind, const std::string& commit) {
  return grind.commits.contains(commit) ? std::optional(grind.commits.at(commit)) : std::nullopt;
}

std::optional<Trials> trials_in(const Json& counts) {
  return counts.is_null() ? std::nullopt
                          : std::optional(Trials{counts.items()[0].integer(), counts.items()[1].integer()});
}

BisectResult bisect_result(const GrindFacts& grind) {
  const Json& found = grind.record.findings;
  const Search& search = grind.spec.search;
  const int64_t first = found["first"].integer();
  const int64_t last = found["last"].integer();
  const auto value_at = [&](int64_t position) { return position < 0 ? search.base : search.values.at(position); };
  BisectResult result{.over_commits = search.over_commits,
                      .finds_fix = search.finds_fix,
                      .is_done = found["done"].flag(),
                      .first = value_at(first),
                      .last = value_at(last),
                      .range_size = last - first + 1,
                      .is_oldest = first == 0 && search.base.empty(),
                      .reaches_good_end = found["reaches_good_end"].flag(),
                      .test_was_added = found["added"].flag(),
                      .confidence = found["confidence"].number(),
                      .good_end = search.finds_fix ? search.values.back() : search.base,
                      .commit = note_on(grind, value_at(first)),
                      .failing_side = trials_in(found["failing_side"]),
                      .passing_side = trials_in(found["passing_side"]),
                      .skipped = found["skipped"].texts(),
                      .skipped_without_test = found["skipped_without_test"].integer(),
                      .other_failures = found["other_failures"].integer()};
  if (!found["rival"].is_null()) result.rival = {found["rival"]["title"].text(), found["rival"]["failures"].integer()};
  for (const Json& candidate : found["candidates"].items()) {
    result.candidates.push_back({candidate["value"].text(),
                                 candidate["probability"].number(),
                                 {candidate["failures"].integer(), candidate["runs"].integer()},
                                 candidate["lacks_test"].flag(),
                                 note_on(grind, candidate["value"].text())});
  }
  return result;
}

SearchConclusion conclude_bisect(const GrindFacts& grind) {
  const Json& found = grind.record.findings;
  const BisectResult result = bisect_result(grind);
  if (found["older"].flag()) return {SearchFinding::older, grind.total(), result};
  if (!result.is_done) return {SearchFinding::undecided, grind.total(), result, more_runs(grind)};
  if (result.rival)
    return {SearchFinding::undecided, grind.total(), result,
            ReadLogStep{grind.record.id, found["rival"]["run"].integer()}};
  // Skipped candidates hide the culprit, and more runs would not change that.
  if (result.range_size > 1 || result.reaches_good_end) return {SearchFinding::undecided, grind.total(), result};
  if (!result.over_commits) return {SearchFinding::found, grind.total(), result};
  return {SearchFinding::found, grind.total(), result, ShowCommitStep{result.first}};
}

// A rerun of the narrowing with those cases is an ordinary grind, which shows what was found.
NextStep step_after_cases(const GrindFacts& grind, const NarrowResult& result) {
  constexpr int64_t runs_to_show_it = 10;
  if (result.items.empty() && !result.finds_pass && grind.rerun_of)
    return FindForerunnerStep{*grind.rerun_of, result.test_case};
  const bool is_alone = result.items.empty() || result.finds_pass;
  return RerunStep{.grind = grind.record.id,
                   .runs = runs_to_show_it,
                   .alone = is_alone,
                   .preceded_by = is_alone ? Strings() : result.items};
}

SearchConclusion conclude_narrow(const GrindFacts& grind) {
  const Search& search = grind.spec.search;
  const Json& found = grind.record.findings;
  const Strings& lines = grind.spec.search.values;
  Selection selection{static_cast<size_t>(found["unsettled"].integer()), {}};
  for (const Json& line : found["kept"].items()) selection.kept.push_back(line.integer());
  const NarrowResult result{.items = selected_lines(lines, selection),
                            .lines = lines.size(),
                            .needed_lines = selection.kept.size(),
                            .unsettled_lines = selection.start,
                            .only_line_is_unproven = !search.over_cases && found["done"].flag() &&
                                                     found["has_one_line"].flag() && selection.kept.empty(),
                            .confidence = found["confidence"].number(),
                            .other_failures = found["other_failures"].integer(),
                            .test_case = search.over_cases ? grind.spec.test_case : "",
                            .finds_pass = search.finds_pass};
  if (!found["done"].flag()) return {SearchFinding::undecided, grind.total(), result, more_runs(grind)};
  if (search.over_cases) return {SearchFinding::found, grind.total(), result, step_after_cases(grind, result)};
  return {result.only_line_is_unproven ? SearchFinding::undecided : SearchFinding::found, grind.total(), result};
}

SearchConclusion conclude_unreproduced(const GrindFacts& grind) {
  const Search& search = grind.spec.search;
  Unreproduced result{.is_commit = search.over_commits,
                      .group = search.group,
                      .why_uncounted = grind.first_uncounted_reason,
                      .is_over_cases = search.over_cases,
                      .finds_pass = search.finds_pass};
  if (search.kind == Search::Kind::bisect)
    result.candidate = !search.finds_fix ? search.values.back() : search.base.empty() ? search.values[0] : search.base;
  const bool gave_up = grind.record.state == GrindState::done && grind.total().runs() > 0;
  if (!gave_up) return {SearchFinding::undecided, grind.total(), result};
  return {SearchFinding::not_reproduced, grind.total(), result, more_runs(grind)};
}

std::optional<SearchConclusion> conclude_by_kind(const GrindFacts& grind) {
  const bool is_reproduced = grind.record.findings["reproduced"].flag();
  switch (grind.spec.search.kind) {
    case Search::Kind::verify: return conclude_verify(grind);
    case Search::Kind::bisect: return is_reproduced ? conclude_bisect(grind) : conclude_unreproduced(grind);
    case Search::Kind::narrow: return is_reproduced ? conclude_narrow(grind) : conclude_unreproduced(grind);
    case Search::Kind::none: break;
  }
  return std::nullopt;
}

}  // namespace

std::optional<SearchConclusion> conclude_search(const GrindFacts& grind) {
  std::optional<SearchConclusion> search = conclude_by_kind(grind);
  if (search) search->was_cancelled = grind.record.state == GrindState::cancelled;
  return search;
}

}  // namespace grinder
