#include <algorithm>

#include "coordinator/search/bisection_findings.hpp"
#include "coordinator/search/reproduction.hpp"
#include "coordinator/search/side_by_side.hpp"
#include "coordinator/search/strategies.hpp"

namespace grinder {
namespace {

constexpr double certainty_of_a_culprit = 0.95;
// The runs that confirm a suspect also serve the search, so that begins early, and ends only if it is clearly in vain.
constexpr double chance_to_begin_confirming = 0.8;
constexpr double chance_to_go_on_confirming = 0.4;
constexpr double evidence_to_confirm = 20;         // Five failures to none.
constexpr double evidence_to_trust_good_end = 10;  // Four to none. The search itself can still show otherwise.
constexpr double evidence_to_overrule_search = 200;
constexpr double evidence_against_good_end = 0.01;  // About seven failures each.
constexpr int64_t most_failures_to_judge_good_end = 40;
// After so many, a second assertion with the same words would most likely have shown in the same build.
constexpr int64_t failures_to_rule_out_a_twin = 6;
// After so many, it is clear whether another failure really ends where this one begins.
constexpr int64_t failures_to_judge_a_rival = 12;

// Reproduces the failure, tries the good end, searches, and confirms what it has found.
class Bisection final : public Strategy {
 public:
  Bisection(const Spec& spec, const Json& findings)
      : search_(spec.search),
        reproduction_(spec.search),
        row_(spec.search),
        duels_(spec.seed, findings["starts"]),
        next_(row_.last()) {}

  bool is_done() const override { return done_; }
  bool wants(const std::string& agent) const override { return reproduction_.wants(agent); }

  std::string value_for(RunNumber run) const override {
    return row_.value(duels_.current() ? duels_.candidate_for(run) : next_);
  }

  void observe(const Observation& run) override {
    const std::optional<size_t> index = row_.index_of(run.value);
    if (done_ || !index || run.outcome == Outcome::cancelled) return;
    if (!reproduction_.is_done()) {
      if (is_failure(run.outcome)) row_.note_failure_before_start(run);
      reproduction_.observe(run);
      if (!reproduction_.is_done()) return;
      row_.start(reproduction_.failure(), reproduction_.seen());
    } else if (row_.observe(*index, run, reproduction_.wants(run.agent)).value_or(false)) {
      reproduction_.note_failure_on(run.agent);
      duels_.note_failure(run.number, *index);
    }
    const Plan next = plan();
    next_ = next.candidate;
    duels_.turn_to(next.pair, run.last_issued);
  }

  Json findings() const override {
    Json json = reproduction_.findings().set("done", done_).set("starts", duels_.starts());
    const CandidateRow::Stretch range = done_ ? row_.likeliest_stretch() : row_.narrowest_range(certainty_of_a_culprit);
    add_candidates(json, search_, row_, range);
    if (!reproduction_.is_done()) return json;
    json.set("other_failures", row_.other_failures()).set("signatures", row_.trail().signatures());
    json.set("older", is_older_).set("added", done_ && range.first > 0 && row_.precedes_the_test(range.first - 1));
    if (!done_) return json;
    const auto counts = [this](size_t index) {
      return Json::Array{row_.trials(index).failures, row_.trials(index).runs};
    };
    json.set("failing_side", counts(is_older_ ? row_.last() : range.last));
    if (is_older_ || range.first > 0) json.set("passing_side", counts(is_older_ ? 0 : range.first - 1));
    if (rival_)
      json.set("rival",
               Json::object({{"title", rival_->title}, {"failures", rival_->failures}, {"run", rival_->example}}));
    return json;
  }

 private:
  using Pair = SideBySide::Pair;

  // What to run next: two candidates side by side, or else one.
  struct Plan {
    size_t candidate = 0;
    std::optional<Pair> pair;
  };

  Plan plan() {
    if (row_.starts_with_good_end() && !trusts_good_end_) {
      if (const std::optional<Plan> trial = try_good_end(evidence_to_trust_good_end)) return *trial;
      trusts_good_end_ = true;
    }
    const CandidateRow::Stretch suspect = row_.likeliest_stretch();
    const bool is_confirming = duels_.current() && duels_.current()->bad == suspect.last;
    if (suspect.chance < (is_confirming ? chance_to_go_on_confirming : chance_to_begin_confirming))
      return {row_.most_telling()};
    if (suspect.last == 0 && row_.starts_with_good_end()) {
      if (const std::optional<Plan> trial = try_good_end(evidence_to_overrule_search)) return *trial;
      row_.rule_out_good_end();
      return plan();
    }
    if (const std::optional<Plan> check = check_of(suspect)) return *check;
    if (suspect.chance < certainty_of_a_culprit) return {row_.most_telling()};
    return conclude(suspect);
  }

  // Nothing once the good end has this much evidence, or cannot be run.
  std::optional<Plan> try_good_end(double enough) {
    if (!row_.is_testable(0) || row_.precedes_the_test(0)) return std::nullopt;
    const Pair ends{0, row_.last()};
    const SideBySide::Failures failures = duels_.failures_of(ends);
    if (failures.evidence() >= enough) return std::nullopt;
    is_older_ = done_ = failures.evidence() <= evidence_against_good_end ||
                        failures.on_good + failures.on_bad >= most_failures_to_judge_good_end;
    return Plan{.pair = ends};
  }

  // What must still be run before the suspect may be named.
  std::optional<Plan> check_of(const CandidateRow::Stretch& suspect) const {
    const bool has_parent = suspect.first > 0 && !row_.precedes_the_test(suspect.first - 1);
    if (has_parent) {
      const Pair pair{suspect.first - 1, suspect.last};
      const SideBySide::Failures failures = duels_.failures_of(pair);
      const bool may_have_rival =
          failures.on_bad < failures_to_judge_a_rival && row_.trail().has_rival_before(suspect.first);
      if (failures.evidence() < evidence_to_confirm || may_have_rival) return Plan{.pair = pair};
    } else if (row_.trials(suspect.last).failures < 2) {
      return Plan{suspect.last};
    } else if (const std::optional<size_t> earlier = untried_before(suspect.first)) {
      return Plan{*earlier};
    }
    const bool has_moved = !row_.trail().shows_original_at(suspect.last);
    if (has_moved && row_.trials(row_.last()).failures < failures_to_rule_out_a_twin) return Plan{row_.last()};
    return std::nullopt;
  }

  // The test may have been there before, and removed for a while. This looks at every candidate of a short history,
  // and in a long one at some nearby and some evenly spread.
  std::optional<size_t> untried_before(size_t suspect) const {
    constexpr size_t spread = 16;
    for (size_t distance = 1; distance <= suspect; distance *= 2) {
      if (!row_.was_tried(suspect - distance)) return suspect - distance;
    }
    for (size_t part = 0; part < spread && suspect > 0; ++part) {
      if (!row_.was_tried(suspect * part / spread)) return suspect * part / spread;
    }
    return std::nullopt;
  }

  // A failure that the parent has, and that ends just where the followed one begins, may well be the same fault.
  Plan conclude(const CandidateRow::Stretch& suspect) {
    if (suspect.last > 0) rival_ = row_.trail().rival_at(suspect.last - 1);
    if (rival_ && !is_frequent(*rival_, suspect.last)) rival_.reset();
    if (!rival_ || rival_->kind != FailureTrail::Kind::resembling) {
      done_ = true;
      return {suspect.last};
    }
    row_.follow_too(*std::exchange(rival_, std::nullopt));
    duels_.forget_failures();
    return plan();
  }

  // Stray failures of other kinds would not change the answer.
  bool is_frequent(const FailureTrail::Rival& rival, size_t suspect) const {
    const Trials own = row_.trials(suspect);
    const int64_t parents_runs = row_.trials(suspect - 1).runs + row_.trail().counts_at(suspect - 1).others;
    return rival.failures >= 2 && 4 * rival.failures * own.runs >= own.failures * parents_runs;
  }

  Search search_;
  Reproduction reproduction_;
  CandidateRow row_;
  SideBySide duels_;
  size_t next_;
  bool trusts_good_end_ = false;
  bool is_older_ = false;
  std::optional<FailureTrail::Rival> rival_;
  bool done_ = false;
};

}  // namespace

std::unique_ptr<Strategy> make_bisection(const Spec& spec, const Json& findings) {
  return std::make_unique<Bisection>(spec, findings);
}

}  // namespace grinder
