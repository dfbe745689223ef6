#include <algorithm>

#include "coordinator/search/reproduction.hpp"
#include "coordinator/search/strategies.hpp"

namespace grinder {
namespace {

// A failure of the new build ends the grind by its stop rule, so this only looks for the proof of a fix.
// Findings: {"pairs": those in which only the old build failed, "proven": bool}
class ControlledVerification final : public Strategy {
 public:
  explicit ControlledVerification(const Search& search) : search_(search), clean_runs_owed_(search.shares) {
    for (size_t index = 0; index < search.signatures.size(); ++index)
      verified_.emplace_back(FailureName{search.signatures[index]}, search.titles[index]);
    // Each agent gives its part of the clean runs, however much quicker the others are.
    int64_t all = 0;
    for (const auto& [agent, share] : search.shares) all += share;
    for (auto& [agent, runs] : clean_runs_owed_) {
      if (runs > 0) runs = std::max<int64_t>(1, runs * search.needed_runs / all);
    }
  }

  void observe(const Observation& run) override {
    if (is_done() || run.outcome == Outcome::cancelled) return;
    const bool is_new_build = run.variant == 0;
    if (is_new_build && !is_counted(run.outcome)) has_gap_ = true;
    // On a seed that failed, any change to the stream of random numbers would look like a fix.
    if (run.round <= search_.replayed_rounds()) return;
    const bool favours_fix = is_new_build ? run.outcome == Outcome::pass : shows_verified_failure(run);
    if (favours_fix && is_new_build) {
      ++clean_runs_;
      ++rounds_since_pair_;
      --clean_runs_owed_[run.agent];
    }
    if (!favours_fix) return;
    open_halves_.erase(open_halves_.begin(), open_halves_.lower_bound(run.round - rounds_in_hand));
    const auto [half, is_first] = open_halves_.try_emplace(run.round, run.agent);
    // A round that a lost agent split over two machines is no pair.
    if (is_first || half->second != run.agent) return;
    ++pairs_;
    rounds_since_pair_ = 0;
  }

  bool is_done() const override { return is_proven() || has_given_up() || has_gap_; }

  Json findings() const override { return Json::object({{"pairs", pairs_}, {"proven", is_proven()}}); }

 private:
  // A block has at most this many rounds.
  static constexpr int64_t rounds_in_hand = int64_t{8} * max_slots;

  bool shows_verified_failure(const Observation& run) const {
    if (!is_failure(run.outcome)) return false;
    const FailureForm form = form_of(run);
    // In the same build the signature is the same, unless an agent of another release has made it.
    return std::any_of(verified_.begin(), verified_.end(), [&](const FailureForm& known) {
      return same_failure(known.name, form.name) || known.title == form.title;
    });
  }

  bool is_proven() const {
    const auto has_given_its_part = [](const auto& owed) { return owed.second <= 0; };
    return pairs_ >= pairs_for_a_fix && clean_runs_ >= search_.needed_runs &&
           std::all_of(clean_runs_owed_.begin(), clean_runs_owed_.end(), has_given_its_part);
  }

  bool has_given_up() const {
    return pairs_ < pairs_for_a_fix && rounds_since_pair_ >= search_.patience.value_or(INT64_MAX);
  }

  Search search_;
  std::vector<FailureForm> verified_;
  std::map<std::string, int64_t> clean_runs_owed_;
  std::map<int64_t, std::string> open_halves_;  // By round: the agent of the one run that favours a fix so far.
  int64_t pairs_ = 0;
  int64_t clean_runs_ = 0;
  int64_t rounds_since_pair_ = 0;
  bool has_gap_ = false;  // A run of the new build had no result, and may hide the failure.
};

}  // namespace

std::unique_ptr<Strategy> make_controlled_verification(const Spec& spec) {
  return std::make_unique<ControlledVerification>(spec.search);
}

}  // namespace grinder
