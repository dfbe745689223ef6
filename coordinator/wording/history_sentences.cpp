#include "coordinator/wording/history_sentences.hpp"

#include <fmt/core.h>

#include "coordinator/wording/numbers.hpp"
#include "coordinator/wording/sentences.hpp"

namespace grinder {
namespace {

std::string dated_text(const DatedGrind& grind) {
  return fmt::format("{} (grind {})", date_of(grind.day), grind.id);
}

std::string place_clause(const HistoryConclusion& history) {
  const SuspectConclusion& suspects = history.suspects;
  if (suspects.agents.size() == 1) return "on " + suspects.agents.begin()->first;
  if (suspects.finding == Suspects::Finding::differ) return "more on some agents than on others";
  if (suspects.finding == Suspects::Finding::no_evidence) return "with no agent standing out";
  const Tie& tie = suspects.leaders[0];
  const bool fails_elsewhere = tie.inside.failures < sum_of(suspects.agents).failures;
  // Where a tie has many wordings, the hosts are what they all come to. The details list every one.
  constexpr size_t most_wordings = 3;
  const bool names_hosts = tie.explanations.size() > most_wordings && !history.suspected_agents.empty();
  return (fails_elsewhere ? "mostly on " : "on ") +
         (names_hosts ? list_some(history.suspected_agents, 3) : either(tie.explanations));
}

std::string time_clause(const HistoryConclusion& history) {
  if (!history.change) return "and first failed on " + dated_text(*history.first_failure);
  const HistoryConclusion::Change& change = *history.change;
  const std::string since =
      (change.earliest.id == change.latest.id ? "since " : "since about ") + dated_text(change.at);
  if (history.has_stopped) return "but has not " + since;
  if (!change.is_rise) return "but less often " + since;
  return (change.at.id == history.first_failure->id ? "and has done so " : "and more often ") + since;
}

std::string where_text(const HistoryConclusion& history) {
  std::string text = sentence_for(history.suspects);
  if (history.change) {
    text += fmt::format(" This is from the runs {} grind {}.", history.has_stopped ? "before" : "since",
                        history.change->at.id);
  }
  if (history.others_ran_at_other_times)
    text += " The clean agents did not run it while it was failing, so a change in the test would look the same.";
  return text;
}

std::string change_text(const HistoryConclusion::Change& change) {
  std::string text = fmt::format("From grind {} on it failed {}, against {} before on the same agents.", change.at.id,
                                 rate_text(change.after.failures, change.after.runs),
                                 rate_text(change.before.failures, change.before.runs));
  if (change.earliest.id == change.latest.id) return text;
  return text + fmt::format(" The change may lie anywhere from {} to {}.", dated_text(change.earliest),
                            dated_text(change.latest));
}

std::string when_text(const HistoryConclusion& history) {
  if (history.change) return change_text(*history.change);
  if (history.grinds == 1) return "One grind cannot show when it began.";
  const std::string last = " It last failed on " + dated_text(*history.last_failure) + ".";
  if (!history.could_show_change)
    return "No agent ran it in two grinds, so these runs cannot show when it began." + last;
  return (history.is_uneven
              ? "Its rate differs from grind to grind by more than chance, but no lasting change stands out."
              : "These runs give no evidence that its rate has changed, so the fault may be older than its first "
                "failure.") +
         last;
}

}  // namespace

HistoryWords words_for(const HistoryConclusion& history) {
  if (history.total.runs == 0) return {"No run of this test counts yet."};
  if (history.total.failures == 0) return {"It has not failed in " + count_of(history.total.runs, "run") + "."};
  return {fmt::format("It {} {}, {}.", history.has_stopped ? "failed" : "fails", place_clause(history),
                      time_clause(history)),
          where_text(history), when_text(history)};
}

std::string date_of(int64_t day) {
  return iso_time(static_cast<Seconds>(day) * 86400).substr(0, 10);
}

}  // namespace grinder
