#include <fmt/core.h>

#include <algorithm>

#include "coordinator/statistics/rates.hpp"
#include "coordinator/wording/numbers.hpp"
#include "coordinator/wording/sentences.hpp"

namespace grinder {
namespace {

std::string other_failures_text(int64_t count) {
  return count == 0 ? "" : " " + count_of(count, "failure") + " of other kinds did not count.";
}

std::string chance_text(double confidence, const Tally& total) {
  return fmt::format("{} likely, after {}", percent(std::min(0.999, confidence)), count_of(total.runs(), "run"));
}

std::string result_text(const SearchConclusion& search, const VerifyResult& result) {
  if (search.finding == SearchFinding::still_fails)
    return fmt::format("Still fails in the same way, in run {}: {}.", result.failure->run, result.failure->title);
  if (result.failure) {
    return fmt::format("Not shown to be fixed: run {} failed in another way: {}.", result.failure->run,
                       result.failure->title);
  }
  if (search.finding == SearchFinding::other_failure)
    return "Not shown to be fixed: an attempt that came too late to count failed.";
  if (result.intermittent_errors > 0)
    return "Undecided: the test sometimes could not be run, and those attempts may hide the failure.";
  const std::string baseline = "the baseline failed " + k_of_n(result.baseline);
  if (search.finding == SearchFinding::fixed) {
    return fmt::format("Fixed: {} on the agents where {}. The rate is now below {}; a rarer failure could remain.",
                       count_of(result.clean_runs, "clean run"), baseline,
                       percent(rate_interval(0, result.clean_runs).high));
  }
  const std::string need = fmt::format("{} are needed, since {}", count_of(result.needed_runs, "clean run"), baseline);
  if (result.needed_runs <= result.budget)
    return fmt::format("Undecided: {}; {} have passed.", need, with_commas(result.clean_runs));
  return fmt::format(
      "Undecided: {}, and the budget is {}. More failures in the baseline cut the need sharply, so collect some on the "
      "old build first.",
      need, with_commas(result.budget));
}

std::string result_text(const SearchConclusion& search, const BisectResult& result) {
  const char* noun = result.over_commits ? "commit" : "value";
  const std::string chance = chance_text(result.confidence, search.total);
  std::string asides = other_failures_text(result.other_failures);
  if (!result.skipped.empty()) {
    asides.insert(
        0, " Skipped, since they did not build or could not show the failure: " + list_some(result.skipped, 5) + ".");
  }
  if (search.finding != SearchFinding::found) {
    return fmt::format("Undecided: the first bad {} is one of {}, from {} to {} ({}).{}", noun,
                       with_commas(result.range_size), result.first, result.last, chance, asides);
  }
  return fmt::format("The first bad {} is {} ({}).{}{}", noun, result.first, chance,
                     result.is_oldest ? " Nothing before it was run, so the failure may be older still." : "", asides);
}

std::string result_text(const SearchConclusion& search, const NarrowResult& result) {
  const std::string runs = count_of(search.total.runs(), "run");
  const std::string asides = other_failures_text(result.other_failures);
  if (search.finding != SearchFinding::found && result.needed_lines == 0) {
    return fmt::format(
        "Undecided after {}: no line is settled yet; any that the failure needs are among the first {} of the {}.{}",
        runs, result.unsettled_lines, result.lines, asides);
  }
  if (search.finding != SearchFinding::found) {
    return fmt::format("Undecided after {}: the failure needs {} of the {} lines and perhaps some of the first {}.{}",
                       runs, result.needed_lines, result.lines, result.unsettled_lines, asides);
  }
  if (result.items.empty())
    return fmt::format("It fails with none of the lines, so the file is not what matters ({}).{}", runs, asides);
  return fmt::format("The failure needs {} of the {} lines ({}): {}.{}", result.items.size(), result.lines,
                     chance_text(result.confidence, search.total), list_some(result.items, 20), asides);
}

std::string result_text(const SearchConclusion& search, const Unreproduced& result) {
  const Tally& total = search.total;
  const std::string start =
      result.candidate ? (result.is_commit ? "commit " : "value ") + *result.candidate : "the whole file";
  if (total.runs() == 0 && total.uncounted() == 0) return "Undecided: no run has finished.";
  if (total.runs() == 0) {
    return fmt::format("Undecided: {} could not be run{}.", start,
                       result.why_uncounted.empty() ? "" : " (" + result.why_uncounted + ")");
  }
  return fmt::format("{}: with {} it failed {}, and the search needs {} twice.",
                     search.finding == SearchFinding::not_reproduced ? "Not reproduced" : "Undecided", start,
                     rate_text(total.failures(), total.runs()),
                     result.group.empty() ? "the same failure" : "a failure of group " + result.group);
}

}  // namespace

std::string sentence_for(const SearchConclusion& search) {
  return std::visit([&](const auto& result) { return result_text(search, result); }, search.result);
}

}  // namespace grinder
