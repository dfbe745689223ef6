#include <algorithm>

#include "coordinator/search/reproduction.hpp"
#include "coordinator/search/strategies.hpp"

namespace grinder {
namespace {

constexpr double certainty_of_a_line = 0.99;

// Finds the shortest start of the file that fails together with the lines kept so far, keeps its last line, and
// repeats on the lines before that one, until nothing more is needed. Candidate n is the first n lines.
class Narrowing final : public Strategy {
 public:
  explicit Narrowing(const Spec& spec)
      : reproduction_(spec.search.group),
        beliefs_(std::vector(spec.search.values.size() + 1, 1.0 / static_cast<double>(spec.search.values.size() + 1))),
        futile_(spec.search.values.size() + 1),
        next_{spec.search.values.size(), {}} {}

  bool is_done() const override { return done_; }
  bool wants(const std::string& agent) const override { return reproduction_.wants(agent); }
  std::string next_value() const override { return to_text(next_); }

  void observe(const Observation& run) override {
    const std::optional<Selection> tried = parse_selection(run.value);
    // What was handed out before the last line was found answers another question.
    if (done_ || !tried || tried->kept != next_.kept || run.outcome == Outcome::cancelled) return;
    if (!reproduction_.is_done()) {
      reproduction_.observe(run);
      if (!reproduction_.is_done()) return;
      reproduction_.teach(beliefs_, futile_.size() - 1);
    } else if (const std::optional<bool> failed = reproduction_.verdict_on(run)) {
      beliefs_.observe(tried->start, *failed);
      futile_[tried->start] = 0;
    } else if (run.outcome == Outcome::empty ||
               (run.outcome != Outcome::pass && ++futile_[tried->start] >= futile_runs)) {
      // With these lines no test runs, or it always stops some other way. So they are not enough for this failure.
      beliefs_.observe(tried->start, false);
    }
    advance();
  }

  Json findings() const override {
    return reproduction_.findings()
        .set("done", done_)
        .set("kept", Json::Array(next_.kept.begin(), next_.kept.end()))
        .set("unsettled", done_ ? 0 : futile_.size() - 1)
        .set("confidence", confidence_);
  }

 private:
  void advance() {
    const std::vector<double> chances = beliefs_.posterior();
    const auto best = std::max_element(chances.begin(), chances.end());
    if (*best >= certainty_of_a_line) {
      confidence_ *= std::min(1.0, *best);
      const size_t needed = best - chances.begin();
      if (needed > 0) next_.kept.insert(next_.kept.begin(), needed);
      done_ = needed <= 1;
      if (done_) return;
      // Most failures need only a line or two, so "nothing more" gets half the prior.
      std::vector<double> prior(needed, 0.5 / static_cast<double>(needed - 1));
      prior[0] = 0.5;
      beliefs_ = ChangePoint(prior, beliefs_.rates());
      futile_.assign(needed, 0);
    }
    next_.start = *most_telling(beliefs_, std::vector(futile_.size(), true));
  }

  Reproduction reproduction_;
  ChangePoint beliefs_;
  std::vector<int> futile_;  // By candidate: runs in a row that said nothing.
  Selection next_;
  double confidence_ = 1;
  bool done_ = false;
};

}  // namespace

std::unique_ptr<Strategy> make_narrowing(const Spec& spec) {
  return std::make_unique<Narrowing>(spec);
}

}  // namespace grinder
