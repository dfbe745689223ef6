#include <fmt/core.h>

#include "coordinator/statistics/rates.hpp"
#include "coordinator/wording/numbers.hpp"
#include "coordinator/wording/sentences.hpp"

namespace grinder {
namespace {

bool came_in_bursts(const VerifyResult& result) {
  return result.episodes > 0 && result.episodes < result.baseline.failures;
}

std::string baseline_text(const VerifyResult& result) {
  const std::string text = "the baseline failed " + k_of_n(result.baseline);
  return came_in_bursts(result) ? text + ", in bursts that count as " + count_of(result.episodes, "failure") : text;
}

std::string control_failures(const VerifyResult& result) {
  return k_of_n({result.control->tally.failures(), result.control->tally.runs()});
}

std::string fixed_text(const VerifyResult& result) {
  const int64_t independent_runs =
      came_in_bursts(result) ? std::max<int64_t>(1, result.clean_runs * result.episodes / result.baseline.failures)
                             : result.clean_runs;
  std::string text = "Fixed: " + count_of(result.clean_runs, "clean run");
  text += result.control ? ", while the old build failed " + control_failures(result) + " beside them."
                         : " on the agents where " + baseline_text(result) + ".";
  if (result.replayed_seeds > 0)
    text += " It also passed with " + count_of(result.replayed_seeds, "seed") + " that had failed.";
  text +=
      " The rate is now below " + percent(rate_interval(0, independent_runs).high) + "; a rarer failure could remain.";
  if (result.control) return text;
  return text +
         " This is weaker evidence, since the old build did not run beside it: a drift in the machines' load could "
         "look the same.";
}

std::string undecided_beside_control(const VerifyResult& result) {
  const VerifyResult::Control& control = *result.control;
  const std::string passed = count_of(result.clean_runs, "fresh run") + " of the new build passed";
  if (result.has_ended && control.tally.runs() == 0 && control.tally.uncounted() > 0)
    return "Undecided: the old build could not be run, so there is nothing to compare with. Verify with --no-control "
           "to do without it.";
  if (control.pairs >= pairs_for_a_fix) {
    return fmt::format("Undecided: {}, and {} are needed. The old build failed {}.", passed,
                       with_commas(result.needed_runs), control_failures(result));
  }
  const bool is_quiet = result.has_ended && control.pairs == 0;
  return fmt::format(
      "Undecided: {}{}, but the old build failed {} beside them. A proof takes {} rounds in which only the old build "
      "fails in the old way, and there {}.",
      is_quiet ? "the failure is not showing today. " : "", passed, control_failures(result), pairs_for_a_fix,
      control.pairs == 0   ? "were none"
      : control.pairs == 1 ? "was 1"
                           : fmt::format("were {}", control.pairs));
}

std::string undecided_alone(const VerifyResult& result) {
  const std::string need = count_of(result.needed_runs, "clean run") + " are needed, since " + baseline_text(result);
  if (result.needed_runs <= result.budget)
    return fmt::format("Undecided: {}; {} have passed.", need, with_commas(result.clean_runs));
  return fmt::format(
      "Undecided: {}, and the budget is {}. More failures in the baseline cut the need sharply, so collect some on the "
      "old build first.",
      need, with_commas(result.budget));
}

}  // namespace

std::string sentence_for(const SearchConclusion& search, const VerifyResult& result) {
  if (search.finding == SearchFinding::still_fails) {
    return fmt::format("Still fails in {}, in run {}: {}.",
                       result.failure->is_reworded ? "what looks like the same way, with other words" : "the same way",
                       result.failure->run, result.failure->title);
  }
  if (result.failure) {
    return fmt::format("Not shown to be fixed: run {} failed in another way: {}.", result.failure->run,
                       result.failure->title);
  }
  if (search.finding == SearchFinding::other_failure)
    return "Not shown to be fixed: an attempt that came too late to count failed.";
  if (result.intermittent_errors > 0)
    return "Undecided: the test sometimes could not be run, and those attempts may hide the failure.";
  if (search.finding == SearchFinding::fixed) return fixed_text(result);
  if (result.uncounted_runs > 0) {
    return fmt::format("Undecided: {} gave an error or ran no test, and such runs may hide the failure.",
                       count_of(result.uncounted_runs, "run"));
  }
  return result.control ? undecided_beside_control(result) : undecided_alone(result);
}

}  // namespace grinder
