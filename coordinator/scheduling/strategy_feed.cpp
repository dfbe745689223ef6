#include "coordinator/scheduling/strategy_feed.hpp"

namespace grinder {

StrategyFeed::StrategyFeed(Journal& journal, const StrategyMaker& make_strategy, std::vector<Observation> unobserved)
    : journal_(journal), strategy_(make_strategy(journal.spec(), journal.record().findings)) {
  for (Observation& run : unobserved) unobserved_[run.number] = std::move(run);
}

void StrategyFeed::add(const OpenRun& run, const std::string& agent, const Judgement& judgement) {
  unobserved_[run.number] = {
      run.number,          run.variant, run.round,       agent,           judgement.outcome,        run.attempts > 0,
      judgement.signature, run.value,   judgement.alias, judgement.title, judgement.test_is_missing};
}

// A run that was never started leaves no gap in the order. One that was killed does, for good.
void StrategyFeed::catch_up() {
  RunNumber observed = journal_.record().observed;
  while (auto next = unobserved_.extract(observed + 1)) {
    if (next.mapped().outcome == Outcome::cancelled && next.mapped().started) break;
    next.mapped().last_issued = journal_.record().last_run;
    strategy_->observe(next.mapped());
    ++observed;
  }
  if (observed == journal_.record().observed) return;
  GrindRecord& record = journal_.change_record();
  record.observed = observed;
  record.findings = strategy_->findings();
}

}  // namespace grinder
