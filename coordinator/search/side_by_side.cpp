#include "coordinator/search/side_by_side.hpp"

#include "coordinator/statistics/exact_tests.hpp"
#include "schema/base/bytes.hpp"

namespace grinder {

double SideBySide::Failures::evidence() const {
  return evidence_of_step(on_bad, on_good);
}

SideBySide::SideBySide(int64_t seed, const Json& starts) : key_(scramble(~static_cast<uint64_t>(seed))) {
  for (const Json& start : starts.items()) starts_.push_back(start.integer());
}

void SideBySide::turn_to(const std::optional<Pair>& pair, RunNumber last_issued) {
  if (std::exchange(current_, pair) == pair || !pair) return;
  if (++turns_ > starts_.size()) starts_.push_back(last_issued);
}

size_t SideBySide::candidate_for(RunNumber run) const {
  return scramble(key_ + static_cast<uint64_t>(run)) % 2 == 0 ? current_->good : current_->bad;
}

void SideBySide::note_failure(RunNumber run, size_t candidate) {
  if (!current_ || run <= starts_[turns_ - 1] || candidate != candidate_for(run)) return;
  Failures& failures = failures_[*current_];
  ++(candidate == current_->bad ? failures.on_bad : failures.on_good);
}

}  // namespace grinder
