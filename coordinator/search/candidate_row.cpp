#include "coordinator/search/candidate_row.hpp"

#include <algorithm>
#include <numeric>

#include "coordinator/search/reproduction.hpp"

namespace grinder {

CandidateRow::CandidateRow(const Search& search)
    : values_(search.values),
      finds_fix_(search.finds_fix),
      starts_with_good_end_(search.finds_fix || !search.base.empty()) {
  if (!search.base.empty()) values_.insert(values_.begin(), search.base);
  if (finds_fix_) std::reverse(values_.begin(), values_.end());
  for (size_t index = 0; index < values_.size(); ++index) indexes_[values_[index]] = index;
  candidates_.resize(values_.size());
  weigh_again();
}

std::optional<size_t> CandidateRow::index_of(const std::string& value) const {
  return indexes_.contains(value) ? std::optional(indexes_.at(value)) : std::nullopt;
}

void CandidateRow::note_failure_before_start(const Observation& run) {
  trail_.add(last(), form_of(run), run.number);
}

void CandidateRow::start(const FailureForm& failure, const Trials& seen) {
  trail_.follow(last(), failure);
  candidates_.back() = {.passes = seen.runs - seen.failures, .was_tried = true, .has_test = true};
  weigh_again();
}

std::optional<bool> CandidateRow::observe(size_t index, const Observation& run, bool agent_can_fail) {
  Candidate& candidate = candidates_[index];
  candidate.was_tried = true;
  std::optional<bool> failed;
  bool must_weigh_again = false;
  if (run.test_is_missing && run.signature != trail_.signatures()[0]) {
    candidate.lacks_test = index != last() && !candidate.has_test;
  } else if (run.outcome == Outcome::pass) {
    candidate.has_test = true;
    if (agent_can_fail) failed = false;
    candidate.passes += agent_can_fail ? 1 : 0;
  } else if (is_failure(run.outcome)) {
    const auto [kind, changed_others] = trail_.add(index, form_of(run), run.number);
    must_weigh_again = changed_others;
    if (kind != FailureTrail::Kind::other) failed = kind == FailureTrail::Kind::followed;
  }

  if (failed) {
    candidate = {.passes = candidate.passes, .was_tried = true, .has_test = true};
  } else if (run.outcome != Outcome::pass && !run.test_is_missing) {
    note_run_without_answer(index, run);
  }
  const size_t first_with_test = find_first_with_test();
  if (std::exchange(first_with_test_, first_with_test) != first_with_test || must_weigh_again) {
    weigh_again();
  } else if (failed) {
    beliefs_.observe(index, *failed);
  }
  return failed;
}

void CandidateRow::note_run_without_answer(size_t index, const Observation& run) {
  Candidate& candidate = candidates_[index];
  candidate.skips_test = run.outcome == Outcome::empty;
  // A test that is skipped exists.
  if (candidate.skips_test) candidate.has_test = true;
  if (index != last() && (run.outcome == Outcome::error || ++candidate.futile_runs >= futile_runs))
    candidate.is_broken = true;
}

// A test that has gone is not fixed, and one that comes back may have been flaky before it went.
size_t CandidateRow::find_first_with_test() const {
  size_t first = 0;
  for (size_t index = 0; !finds_fix_ && index < last() && !candidates_[index].has_test; ++index) {
    if (candidates_[index].lacks_test) first = index + 1;
  }
  return first;
}

void CandidateRow::follow_too(const FailureTrail::Rival& rival) {
  trail_.follow_too(rival);
  good_end_is_ruled_out_ = false;
  weigh_again();
}

void CandidateRow::rule_out_good_end() {
  good_end_is_ruled_out_ = true;
  weigh_again();
}

void CandidateRow::weigh_again() {
  std::vector<double> prior(values_.size(), 1);
  // Users are wrong about the good end now and then, however many candidates follow it.
  if (starts_with_good_end_) prior[0] = good_end_is_ruled_out_ ? 0 : static_cast<double>(last()) / 10;
  std::fill_n(prior.begin(), first_with_test_, 0);
  const double sum = std::accumulate(prior.begin(), prior.end(), 0.0);
  for (double& chance : prior) chance /= sum;
  beliefs_ = ChangePoint(prior);
  for (size_t index = 0; index < values_.size(); ++index) {
    if (candidates_[index].was_tried) beliefs_.observe(index, trials(index));
  }
}

// Until a resembling failure is followed too, it shows that the test ran and did not fail in the followed way.
Trials CandidateRow::trials(size_t index) const {
  const FailureTrail::Counts counts = trail_.counts_at(index);
  return {counts.followed, counts.followed + counts.resembling + candidates_[index].passes};
}

bool CandidateRow::lacks_the_test(size_t index) const {
  const Candidate& candidate = candidates_[index];
  return candidate.lacks_test || (candidate.is_broken && candidate.skips_test);
}

bool CandidateRow::is_testable(size_t index) const {
  return precedes_the_test(index) || (!candidates_[index].is_broken && !candidates_[index].lacks_test);
}

int64_t CandidateRow::other_failures() const {
  int64_t failures = 0;
  for (size_t index = 0; index < values_.size(); ++index) {
    const FailureTrail::Counts counts = trail_.counts_at(index);
    failures += counts.others + counts.resembling;
  }
  return failures;
}

// No run can tell a candidate from the skipped ones just before it, so they are found together.
CandidateRow::Stretch CandidateRow::likeliest_stretch() const {
  const std::vector<double>& all = chances();
  Stretch best;
  Stretch current;
  for (size_t index = 0; index < all.size(); ++index) {
    current = {current.first, index, current.chance + all[index]};
    if (!is_testable(index)) continue;
    if (current.chance > best.chance) best = current;
    current = {index + 1, 0, 0};
  }
  return best;
}

CandidateRow::Stretch CandidateRow::narrowest_range(double chance) const {
  const std::vector<double>& all = chances();
  Stretch best{0, last(), 1};
  Stretch window;
  for (; window.last < all.size(); ++window.last) {
    window.chance += all[window.last];
    while (window.chance - all[window.first] >= chance) window.chance -= all[window.first++];
    if (window.chance >= chance && window.last - window.first < best.last - best.first) best = window;
  }
  return best;
}

size_t CandidateRow::most_telling() const {
  std::vector<bool> allowed(values_.size());
  for (size_t index = first_with_test_; index < values_.size(); ++index) allowed[index] = is_testable(index);
  return grinder::most_telling(beliefs_, allowed).value_or(last());
}

}  // namespace grinder
