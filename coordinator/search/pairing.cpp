#include <algorithm>

#include "coordinator/search/strategies.hpp"
#include "coordinator/statistics/exact_tests.hpp"

namespace grinder {
namespace {

// Findings: {"pairs": [[baseline only, variant only, rounds, verdict], ...], "open": [[round, variant, agent, failed],
// ...]}
class Pairing final : public Strategy {
 public:
  Pairing(const Spec& spec, const Json& findings)
      : stops_(spec.stop.decided),
        rounds_in_hand_(spec.runs_in_blocks() ? 8 * max_slots : 1),
        pairs_(spec.variants.size() - 1) {
    for (size_t index = 0; index < findings["pairs"].items().size(); ++index) {
      const Json::Array& saved = findings["pairs"].items()[index].items();
      pairs_[index] = {
          {saved[0].integer(), saved[1].integer()}, saved[2].integer(), static_cast<PairVerdict>(saved[3].integer())};
    }
    for (const Json& saved : findings["open"].items()) {
      open_[saved.items()[0].integer()][static_cast<int>(saved.items()[1].integer())] = {saved.items()[2].text(),
                                                                                         saved.items()[3].flag()};
    }
  }

  void observe(const Observation& run) override {
    // The runs of a round or block have neighbouring numbers, so an earlier one will get no more.
    open_.erase(open_.begin(), open_.upper_bound(run.round - rounds_in_hand_));
    std::map<int, Result>& round = open_[run.round];
    round[run.variant] = {is_counted(run.outcome) ? run.agent : "", is_failure(run.outcome)};
    for (const auto& [variant, result] : round) {
      if (variant != 0 && round.contains(0) && (run.variant == 0 || run.variant == variant))
        add(pairs_[variant - 1], round.at(0), result);
    }
    if (round.size() > pairs_.size()) open_.erase(run.round);
  }

  bool is_done() const override {
    return stops_ && std::all_of(pairs_.begin(), pairs_.end(),
                                 [](const Pairs& pairs) { return pairs.verdict != PairVerdict::undecided; });
  }

  Json findings() const override {
    Json pairs = Json::array();
    for (const auto& [discordance, rounds, verdict] : pairs_) {
      pairs.push(Json::Array{discordance.baseline_only, discordance.variant_only, rounds, static_cast<int>(verdict)});
    }
    Json open = Json::array();
    for (const auto& [round, results] : open_) {
      for (const auto& [variant, result] : results) open.push(Json::Array{round, variant, result.agent, result.failed});
    }
    return Json::object({{"pairs", pairs}, {"open", open}});
  }

 private:
  struct Result {
    std::string agent;  // Empty if it does not count.
    bool failed = false;
  };

  struct Pairs {
    Discordance discordance;
    int64_t rounds = 0;
    PairVerdict verdict = PairVerdict::undecided;
  };

  // A round that a lost agent split over two machines is no pair. A verdict that the grind stops on stands, whatever
  // the runs that were still under way then show.
  void add(Pairs& pairs, const Result& baseline, const Result& variant) const {
    if (baseline.agent.empty() || baseline.agent != variant.agent ||
        (stops_ && pairs.verdict != PairVerdict::undecided))
      return;
    ++pairs.rounds;
    if (baseline.failed == variant.failed) return;
    ++(baseline.failed ? pairs.discordance.baseline_only : pairs.discordance.variant_only);
    pairs.verdict = judge_pairs(pairs.discordance, static_cast<int>(pairs_.size()));
  }

  bool stops_;
  int64_t rounds_in_hand_;
  std::vector<Pairs> pairs_;  // By variant, without the baseline.
  std::map<int64_t, std::map<int, Result>> open_;
};

}  // namespace

std::unique_ptr<Strategy> make_pairing(const Spec& spec, const Json& findings) {
  return std::make_unique<Pairing>(spec, findings);
}

}  // namespace grinder
