#include "coordinator/wording/build_sentences.hpp"

#include <fmt/core.h>

#include "coordinator/analysis/cases.hpp"
#include "coordinator/wording/numbers.hpp"
#include "coordinator/wording/sentences.hpp"

namespace grinder {
namespace {

std::string commit_and_build(const Build& build) {
  const std::string day = iso_time(build.recorded_at).substr(0, 10);
  if (build.commit.empty()) return fmt::format("in build {} ({})", build.id, day);
  return fmt::format("at commit {} (build {}, {})", short_hash(build.commit), build.id, day);
}

std::string where_in_builds(const SuspectConclusion& suspects) {
  if (suspects.agents.size() < 2) return "It ran on one kind of machine, which cannot show whether machines differ.";
  if (suspects.finding == Suspects::Finding::no_evidence) return "No label or machine stands out.";
  const Tie& tie = suspects.leaders[0];
  if (suspects.finding == Suspects::Finding::differ)
    return "Machines differ, but no one explanation leads yet. The likeliest is " + either(tie.explanations) + ".";
  const Trials all = sum_of(suspects.agents);
  return fmt::format("Its failures follow {}: {} there, {} elsewhere.{}", either(tie.explanations), k_of_n(tie.inside),
                     k_of_n({all.failures - tie.inside.failures, all.runs - tie.inside.runs}),
                     tie.explanations.size() > 1 ? " These builds cannot tell those apart." : "");
}

std::string when_in_builds(const CaseInBuilds& record) {
  const std::string first = "Its first failure was seen " + commit_and_build(*record.first_failure);
  if (!record.pass_before) return first + ". No earlier build has it, so the fault may be older.";
  return first + ", after a pass " + commit_and_build(*record.pass_before) +
         ". A flake can pass by luck, so the fault may be older.";
}

}  // namespace

std::string sentence_for(const Build& build) {
  const CaseCounts& counts = build.counts;
  const int64_t ran = counts.passed + counts.failed;
  std::string text = ran == 0            ? "No case ran"
                     : counts.failed > 0 ? with_commas(counts.failed) + " of " + count_of(ran, "case") + " failed"
                                         : count_of(ran, "case") + " passed";
  if (counts.retried > 0) text += fmt::format(", {} passed only on a retry", with_commas(counts.retried));
  if (counts.skipped > 0) text += fmt::format(", {} skipped", with_commas(counts.skipped));
  return text + (build.problems > 0 ? ". Its reports are incomplete, so more may have failed." : ".");
}

std::string sentence_for(const Flake& flake) {
  constexpr std::array<std::string_view, 3> signs = {"passed only on a retry", "both passed and failed on one commit",
                                                     "failed, passed and then failed again"};
  return fmt::format("New flake in {}: {} {} on the main branch.", flake.project, flake.name,
                     signs.at(static_cast<size_t>(flake.sign)));
}

HistoryWords words_for(const CaseInBuilds& record, const SuspectConclusion& suspects) {
  const Trials all = sum_of(suspects.agents);
  const Tally other = tally_of(record.elsewhere);
  const std::string elsewhere = other.failures() == 0
                                    ? ""
                                    : fmt::format(" On changes and other branches, which do not count, it failed {}.",
                                                  k_of_n({other.failures(), other.runs()}));
  if (all.runs == 0) return {"It has not run on the main branch." + elsewhere};
  if (!record.first_failure)
    return {"It has not failed in " + count_of(all.runs, "run") + " on the main branch." + elsewhere};
  return {"On the main branch it failed " + rate_text(all.failures, all.runs) + "." + elsewhere,
          where_in_builds(suspects), when_in_builds(record)};
}

}  // namespace grinder
