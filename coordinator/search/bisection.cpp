#include <algorithm>
#include <numeric>
#include <tuple>

#include "coordinator/search/reproduction.hpp"
#include "coordinator/search/strategies.hpp"

namespace grinder {
namespace {

constexpr double certainty_of_a_culprit = 0.95;
constexpr size_t candidates_listed = 20;

class Bisection final : public Strategy {
 public:
  explicit Bisection(const Spec& spec)
      : values_(spec.search.values),
        reproduction_(spec.search.group),
        beliefs_(std::vector(values_.size(), 1.0 / static_cast<double>(values_.size()))),
        testable_(values_.size(), true),
        trials_(values_.size()),
        futile_(values_.size()),
        next_(last()) {
    for (size_t index = 0; index < values_.size(); ++index) index_of_[values_[index]] = index;
  }

  bool is_done() const override { return done_; }
  bool wants(const std::string& agent) const override { return reproduction_.wants(agent); }
  std::string next_value() const override { return values_[next_]; }

  void observe(const Observation& run) override {
    if (done_ || !index_of_.contains(run.value) || run.outcome == Outcome::cancelled) return;
    const size_t index = index_of_.at(run.value);
    if (!reproduction_.is_done()) {
      reproduction_.observe(run);
      if (!reproduction_.is_done()) return;
      reproduction_.teach(beliefs_, last());
      trials_[last()] = reproduction_.seen();
    } else if (const std::optional<bool> failed = reproduction_.verdict_on(run)) {
      beliefs_.observe(index, *failed);
      trials_[index] += {*failed ? 1 : 0, 1};
      futile_[index] = 0;
    } else if (index != last() &&
               (run.outcome == Outcome::error || (run.outcome != Outcome::pass && ++futile_[index] >= futile_runs))) {
      testable_[index] = false;
    }
    next_ = most_telling(beliefs_, testable_).value_or(last());
    done_ = likeliest_stretch().chance >= certainty_of_a_culprit;
  }

  Json findings() const override {
    Json json = reproduction_.findings();
    const std::vector<double> chances = beliefs_.posterior();
    const Range range = done_ ? likeliest_stretch() : narrowest_range(chances);
    Strings skipped;
    for (size_t index = 0; index < values_.size(); ++index) {
      if (!testable_[index]) skipped.push_back(values_[index]);
    }
    std::vector<size_t> ranked(values_.size());
    std::iota(ranked.begin(), ranked.end(), 0);
    // Of those that are all but ruled out, the ones that were run are the evidence.
    const auto interest = [&](size_t index) {
      return std::tuple(chances[index] < 0.005 ? 0 : chances[index], trials_[index].runs, chances[index]);
    };
    std::stable_sort(ranked.begin(), ranked.end(), [&](size_t a, size_t b) { return interest(a) > interest(b); });
    ranked.resize(std::min(ranked.size(), candidates_listed));
    std::sort(ranked.begin(), ranked.end());
    Json candidates = Json::array();
    for (const size_t index : ranked) {
      candidates.push(Json::object({{"value", values_[index]},
                                    {"probability", chances[index]},
                                    {"failures", trials_[index].failures},
                                    {"runs", trials_[index].runs}}));
    }
    json.set("done", done_)
        .set("first", range.first)
        .set("last", range.last)
        .set("confidence", std::min(1.0, range.chance));
    return json.set("skipped", skipped).set("candidates", candidates);
  }

 private:
  struct Range {
    size_t first = 0;
    size_t last = 0;
    double chance = 0;
  };

  size_t last() const { return values_.size() - 1; }

  // No run can tell a candidate from the skipped ones just before it, so they are found together.
  Range likeliest_stretch() const {
    const std::vector<double> chances = beliefs_.posterior();
    Range best;
    Range current;
    for (size_t index = 0; index < chances.size(); ++index) {
      current = {current.first, index, current.chance + chances[index]};
      if (!testable_[index]) continue;
      if (current.chance > best.chance) best = current;
      current = {index + 1, 0, 0};
    }
    return best;
  }

  Range narrowest_range(const std::vector<double>& chances) const {
    Range best{0, last(), 1};
    Range window;
    for (; window.last < chances.size(); ++window.last) {
      window.chance += chances[window.last];
      while (window.chance - chances[window.first] >= certainty_of_a_culprit) window.chance -= chances[window.first++];
      if (window.chance >= certainty_of_a_culprit && window.last - window.first < best.last - best.first) best = window;
    }
    return best;
  }

  Strings values_;
  std::map<std::string, size_t> index_of_;
  Reproduction reproduction_;
  ChangePoint beliefs_;
  std::vector<bool> testable_;
  std::vector<Trials> trials_;
  std::vector<int> futile_;
  size_t next_;
  bool done_ = false;
};

}  // namespace

std::unique_ptr<Strategy> make_bisection(const Spec& spec) {
  return std::make_unique<Bisection>(spec);
}

}  // namespace grinder
