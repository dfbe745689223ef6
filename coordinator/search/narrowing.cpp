#include <algorithm>

#include "coordinator/search/reproduction.hpp"
#include "coordinator/search/strategies.hpp"

namespace grinder {
namespace {

constexpr double certainty_of_a_line = 0.99;

// In the search for what a case needs in order to pass, its pass is what the search follows.
Observation reversed(Observation run) {
  if (!is_counted(run.outcome)) return run;
  run.outcome = run.outcome == Outcome::pass ? Outcome::fail : Outcome::pass;
  run.signature = run.alias = run.title = run.outcome == Outcome::fail ? "pass" : "";
  return run;
}

// Finds the shortest start of the file that fails together with the lines kept so far, keeps its last line, and
// repeats on the lines before that one, until nothing more is needed.
//
// To many programs an empty list means everything, so an empty file is tried only once single lines have failed too.
class Narrowing final : public Strategy {
 public:
  explicit Narrowing(const Spec& spec)
      : lines_(spec.search.values.size()),
        finds_pass_(spec.search.finds_pass),
        reproduction_(spec.search),
        next_{lines_, {}} {
    std::vector<double> prior(lines_ + 1, 1.0 / static_cast<double>(lines_));
    prior[0] = 0;
    begin_round(Question::shortest_start, prior, ChangePoint::rate_prior());
  }

  bool is_done() const override { return done_; }
  bool wants(const std::string& agent) const override { return reproduction_.wants(agent); }
  std::string value_for(RunNumber /*run*/) const override { return to_text(next_); }

  void observe(const Observation& seen) override {
    const Observation run = finds_pass_ ? reversed(seen) : seen;
    const std::optional<size_t> tried = candidate_in(run.value);
    if (done_ || !tried || run.outcome == Outcome::cancelled) return;
    if (!reproduction_.is_done()) {
      reproduction_.observe(run);
      if (!reproduction_.is_done()) return;
      beliefs_.observe(lines_, reproduction_.seen());
    } else if (const std::optional<bool> failed = reproduction_.verdict_on(run)) {
      beliefs_.observe(*tried, *failed);
      futile_[*tried] = 0;
    } else if (run.outcome == Outcome::empty || (run.outcome != Outcome::pass && ++futile_[*tried] >= futile_runs)) {
      // With these lines no test runs, or it always stops some other way. So they are not enough for this failure.
      beliefs_.observe(*tried, false);
    }
    advance();
  }

  Json findings() const override {
    return reproduction_.findings()
        .set("done", done_)
        .set("kept", Json::Array(kept_.begin(), kept_.end()))
        .set("unsettled", done_ ? 0 : futile_.size() - 1)
        .set("confidence", confidence_)
        .set("has_one_line", lines_ == 1);
  }

 private:
  // Candidate n is the first n lines and those kept, except where this gives candidate 0 another meaning.
  enum class Question : uint8_t {
    shortest_start,
    // The first line is enough. Candidate 0 is the last line alone, to learn whether any would do.
    any_other_line,
    // Candidate 0 is the empty file.
    no_line,
  };

  Selection selection_of(size_t candidate) const {
    return question_ == Question::any_other_line && candidate == 0 ? Selection{0, {lines_}}
                                                                   : Selection{candidate, kept_};
  }

  // Nothing for what was handed out before this round, which answers another question.
  std::optional<size_t> candidate_in(const std::string& value) const {
    const std::optional<Selection> tried = parse_selection(value);
    if (!tried || tried->start >= futile_.size() || tried->kept != selection_of(tried->start).kept) return std::nullopt;
    return tried->start;
  }

  void begin_round(Question question, const std::vector<double>& prior, const ChangePoint::CellWeights& rates) {
    question_ = question;
    beliefs_ = ChangePoint(prior, rates);
    futile_.assign(prior.size(), 0);
  }

  void end_round(size_t needed) {
    const bool is_first_line_enough = question_ == Question::shortest_start && kept_.empty() && needed == 1;
    if (is_first_line_enough || (question_ == Question::any_other_line && needed == 0)) {
      const Question next = is_first_line_enough && lines_ > 1 ? Question::any_other_line : Question::no_line;
      return begin_round(next, {0.5, 0.5}, beliefs_.rates());
    }
    if (needed > 0) kept_.insert(kept_.begin(), needed);
    done_ = needed <= 1;
    if (done_) return;
    // Most failures need only a line or two, so "nothing more" gets half the prior.
    std::vector<double> prior(needed, 0.5 / static_cast<double>(needed - 1));
    prior[0] = 0.5;
    begin_round(Question::shortest_start, prior, beliefs_.rates());
  }

  void advance() {
    const std::vector<double> chances = beliefs_.posterior();
    const auto best = std::max_element(chances.begin(), chances.end());
    if (*best >= certainty_of_a_line) {
      confidence_ *= std::min(1.0, *best);
      end_round(best - chances.begin());
      if (done_) return;
    }
    std::vector<bool> allowed(futile_.size(), true);
    allowed[0] = question_ != Question::shortest_start || !kept_.empty();
    next_ = selection_of(*most_telling(beliefs_, allowed));
  }

  size_t lines_;
  bool finds_pass_;
  Reproduction reproduction_;
  Question question_ = Question::shortest_start;
  ChangePoint beliefs_{std::vector<double>()};
  std::vector<int> futile_;  // By candidate: runs in a row that said nothing.
  std::vector<size_t> kept_;
  Selection next_;
  double confidence_ = 1;
  bool done_ = false;
};

}  // namespace

std::unique_ptr<Strategy> make_narrowing(const Spec& spec) {
  return std::make_unique<Narrowing>(spec);
}

}  // namespace grinder
