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
  return sentence_for(search, result);
}

std::string candidate_name(const BisectResult& result, const std::string& value) {
  return result.over_commits ? short_hash(value) : value;
}

// "the first bad commit"
std::string sought_text(const BisectResult& result) {
  const std::string noun = result.over_commits ? "commit" : "value";
  return result.finds_fix ? "first " + noun + " that no longer fails" : "first bad " + noun;
}

std::string bisect_asides(const BisectResult& result) {
  Strings skipped;
  for (const std::string& value : result.skipped) skipped.push_back(candidate_name(result, value));
  const char* why = result.skipped_without_test == 0 ? "did not build or could not show the failure"
                    : result.skipped_without_test == std::ssize(skipped)
                        ? "do not run the test"
                        : "did not build, do not run the test or could not show the failure";
  return (skipped.empty() ? "" : fmt::format(" Skipped, since they {}: {}.", why, list_some(skipped, 5))) +
         other_failures_text(result.other_failures);
}

std::string older_text(const BisectResult& result) {
  return fmt::format("{}: the good end, {}, fails in the same way ({}, against {} at the bad end). Choose {} one.",
                     result.finds_fix ? "Not fixed in this range" : "The failure is older than this range",
                     candidate_name(result, result.good_end), k_of_n(result.passing_side.value_or(Trials())),
                     k_of_n(result.failing_side.value_or(Trials())), result.finds_fix ? "a later" : "an earlier");
}

std::string culprit_text(const BisectResult& result, const std::string& chance) {
  std::string text =
      fmt::format("The {} is {} ({})", sought_text(result), candidate_name(result, result.first), chance);
  if (const auto& commit = result.commit)
    text += fmt::format(": \"{}\", by {} on {}", shortened(commit->subject, 100), commit->author, commit->date);
  text += ".";
  if (result.test_was_added && !result.finds_fix) {
    text += " The test is not there before it, so it has been flaky since it was added.";
  } else if (result.failing_side && result.passing_side) {
    text += fmt::format(" It failed {}, and the one before it {}.",
                        k_of_n(result.finds_fix ? *result.passing_side : *result.failing_side),
                        k_of_n(result.finds_fix ? *result.failing_side : *result.passing_side));
  }
  const bool may_be_older = result.is_oldest && !result.finds_fix;
  return text + (may_be_older ? " Nothing before it was run, so the failure may be older still." : "");
}

std::string undecided_range_text(const BisectResult& result, const std::string& chance) {
  const std::string first = candidate_name(result, result.first);
  const std::string last = candidate_name(result, result.last);
  if (result.rival) {
    return fmt::format(
        "Undecided: failures of another kind would change the answer. Just where this failure {}, another one {}: "
        "\"{}\" ({}). If the two are one fault, the {} lies elsewhere.",
        result.finds_fix ? "ends" : "begins", result.finds_fix ? "begins" : "ends", shortened(result.rival->title, 100),
        count_of(result.rival->failures, "failure"), sought_text(result));
  }
  if (result.reaches_good_end) {
    return fmt::format("Undecided: the good end, {}, {}, so the {} may lie outside this range.",
                       candidate_name(result, result.good_end),
                       result.is_done ? "could not be tested" : "is not yet shown to be good", sought_text(result));
  }
  if (result.range_size == 1)
    return fmt::format("Undecided: the {} may be {} ({}), but fresh runs have not confirmed it.", sought_text(result),
                       first, chance);
  return fmt::format("Undecided: the {} is one of {}, from {} to {} ({}).", sought_text(result),
                     with_commas(result.range_size), first, last, chance);
}

std::string result_text(const SearchConclusion& search, const BisectResult& result) {
  if (search.finding == SearchFinding::older) return older_text(result);
  const std::string chance = chance_text(result.confidence, search.total);
  const bool is_found = search.finding == SearchFinding::found;
  return (is_found ? culprit_text(result, chance) : undecided_range_text(result, chance)) + bisect_asides(result);
}

std::string cases_text(const SearchConclusion& search, const NarrowResult& result) {
  const std::string runs = count_of(search.total.runs(), "run");
  const char* ending = result.finds_pass ? "pass" : "fail";
  if (search.finding != SearchFinding::found && result.lines == 1) {
    return fmt::format("Undecided after {}: {} may need the one case before it in order to {}.", runs, result.test_case,
                       ending);
  }
  if (search.finding != SearchFinding::found) {
    return fmt::format("Undecided after {}: the cases that {} needs in order to {} are among {} of the {} before it.",
                       runs, result.test_case, ending, result.items.size(), result.lines);
  }
  if (result.items.empty())
    return fmt::format("{} can {} with no case before it, so none of them makes it {} ({}).", result.test_case, ending,
                       ending, runs);
  const std::string share = result.lines == 1 ? ", the only case"
                                              : fmt::format(": {} of the {}", result.items.size(),
                                                            count_of(static_cast<int64_t>(result.lines), "case"));
  return fmt::format("{} {} after {}{} before it ({}).", result.test_case, result.finds_pass ? "passes only" : "fails",
                     list_some(result.items, 20), share, chance_text(result.confidence, search.total));
}

std::string result_text(const SearchConclusion& search, const NarrowResult& result) {
  if (!result.test_case.empty()) return cases_text(search, result) + other_failures_text(result.other_failures);
  const std::string runs = count_of(search.total.runs(), "run");
  const std::string asides = other_failures_text(result.other_failures);
  if (result.only_line_is_unproven) {
    return fmt::format(
        "Undecided after {}: it fails both with the file's one line and with an empty file. Either the line does not "
        "matter, or an empty file means everything. Add a line that has no effect to tell which.{}",
        runs, asides);
  }
  if (search.finding != SearchFinding::found && result.lines == 1)
    return fmt::format("Undecided after {}: the failure may need the file's one line.{}", runs, asides);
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
  const std::string needed =
      result.lines == 1 ? "the file's one line" : fmt::format("{} of the {} lines", result.items.size(), result.lines);
  return fmt::format("The failure needs {} ({}): {}.{}", needed, chance_text(result.confidence, search.total),
                     list_some(result.items, 20), asides);
}

std::string result_text(const SearchConclusion& search, const Unreproduced& result) {
  const Tally& total = search.total;
  const std::string start =
      result.candidate ? (result.is_commit ? "commit " + short_hash(*result.candidate) : "value " + *result.candidate)
      : result.is_over_cases ? "all the cases that ran before it"
                             : "the whole file";
  if (total.runs() == 0 && total.uncounted() == 0) return "Undecided: no run has finished.";
  if (total.runs() == 0) {
    return fmt::format("Undecided: {} could not be run{}.", start,
                       result.why_uncounted.empty() ? "" : " (" + result.why_uncounted + ")");
  }
  if (result.finds_pass) {
    return fmt::format("{}: with {} it passed {} of {} times, and the search needs two passes.",
                       search.finding == SearchFinding::not_reproduced ? "Not reproduced" : "Undecided", start,
                       total[Outcome::pass], total.runs());
  }
  return fmt::format("{}: with {} it failed {}, and the search needs {} twice.",
                     search.finding == SearchFinding::not_reproduced ? "Not reproduced" : "Undecided", start,
                     rate_text(total.failures(), total.runs()),
                     result.group.empty() ? "the same failure" : "a failure of group " + result.group);
}

}  // namespace

std::string sentence_for(const SearchConclusion& search) {
  return (search.was_cancelled ? "Cancelled. " : "") +
         std::visit([&](const auto& result) { return result_text(search, result); }, search.result);
}

}  // namespace grinder
