#include <fmt/core.h>

#include "coordinator/analysis/cases.hpp"
#include "coordinator/wording/numbers.hpp"
#include "coordinator/wording/sentences.hpp"

namespace grinder {
namespace {

std::string troubles_text(const CaseOverview& overview) {
  const int64_t flaky = overview.count(CaseClass::flaky);
  const int64_t broken = overview.count(CaseClass::broken);
  const std::string always = broken == 0 ? "" : fmt::format("{} failed every time", with_commas(broken));
  const std::string all = "Of " + count_of(overview.total(), "test case") + ", ";
  const std::string& name = overview.worst->counts.name;
  if (flaky == 0) return all + always + (broken == 1 ? ": " + name : "") + ".";
  const Tally tally = tally_of(overview.worst->counts);
  return fmt::format("{}{} {} flaky{}. {} failed {}{}.", all, with_commas(flaky), flaky == 1 ? "is" : "are",
                     always.empty() ? "" : " and " + always, flaky == 1 ? name : "The worst, " + name + ",",
                     rate_text(tally.failures(), tally.runs()),
                     overview.with_worst == 0 ? "" : ", in the same runs as " + count_of(overview.with_worst, "other"));
}

}  // namespace

std::string sentence_for(const CaseOverview& overview) {
  const int64_t passed = overview.count(CaseClass::passed);
  const int64_t skipped = overview.count(CaseClass::skipped);
  Strings sentences;
  if (overview.has_troubles()) sentences.push_back(troubles_text(overview));
  if (passed > 0) {
    const std::string who = passed == overview.total() ? "All " + count_of(passed, "test case")
                            : overview.has_troubles()  ? count_of(passed, "other")
                                                       : count_of(passed, "test case");
    const std::string bound = rate_words(0, *overview.fewest_passes).rate;
    sentences.push_back(passed == 1 ? fmt::format("{} never failed in {}, so its rate is {}.", who,
                                                  count_of(*overview.fewest_passes, "run"), bound)
                                    : fmt::format("{} never failed in at least {} each, so the rate of each is {}.",
                                                  who, count_of(*overview.fewest_passes, "run"), bound));
  }
  if (skipped > 0)
    sentences.push_back(count_of(skipped, "case") + (skipped == 1 ? " was" : " were") + " always skipped.");
  if (overview.unexplained_runs > 0)
    sentences.push_back(count_of(overview.unexplained_runs, "run") + " failed outside any case.");
  return join(sentences, " ");
}

}  // namespace grinder
