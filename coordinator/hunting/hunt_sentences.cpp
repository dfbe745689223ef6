#include "coordinator/hunting/hunt_sentences.hpp"

#include <fmt/core.h>

#include <cmath>

#include "coordinator/wording/numbers.hpp"
#include "coordinator/wording/sentences.hpp"
#include "schema/model/duration.hpp"

namespace grinder {
namespace {

std::string condition_text(const std::string& condition) {
  const std::map<std::string, std::string> texts = {{"pauses", "pauses of its threads or processes"},
                                                    {"freeze", "a freeze of a thread, a process or the whole run"},
                                                    {"one-core", "a single core"},
                                                    {"noise", "competition for its cores"},
                                                    {"heap", "rubbish in new and freed memory"},
                                                    {"short-io", "short reads or writes on a pipe or socket"},
                                                    {"file-order", "a directory listed in another order"},
                                                    {"time-zone", "another time zone"},
                                                    {"clock", "a start just before the clock turns over"},
                                                    {"locale", "another locale"},
                                                    {"hash-seed", "another hash seed"}};
  return texts.contains(condition) ? fmt::format("{} (--chaos={})", texts.at(condition), condition)
                                   : "chaos, though no one condition stands out";
}

Strings needs_texts(const Needs& needs) {
  constexpr size_t most_named = 5;
  Strings texts;
  for (const ListedPause& pause : needs.places)
    texts.push_back(fmt::format("a pause of {} {}", stall_text(pause.longest), place_text(pause)));
  for (const std::string& condition : needs.places.empty() ? needs.chaos : Strings()) {
    texts.push_back(condition_text(condition) + (needs.setting.empty() ? "" : ", such as " + needs.setting) +
                    (needs.stall > 0 ? "; " + stall_text(needs.stall) + " was enough" : ""));
  }
  if (!needs.variant.empty())
    texts.push_back(needs.level + (needs.items_are_methods ? " to compile " + list_some(needs.items, most_named) : ""));
  if (!needs.items.empty() && !needs.items_are_methods)
    texts.push_back((needs.items.size() == 1 ? "the line " : "the lines ") + list_some(needs.items, most_named));
  if (!needs.after.empty()) texts.push_back(list_some(needs.after, most_named) + " to run before it");
  if (needs.suite) texts.emplace_back("other cases of its suite to run too");
  if (needs.alone)
    texts.push_back(needs.without.empty() ? "to run alone"
                                          : "to run without " + list_some(needs.without, most_named) + " before it");
  if (needs.company) texts.emplace_back("other copies of itself running beside it");
  return texts;
}

std::string since_text(const SearchResult& since) {
  if (!since.is_found) return "not found. " + since.sentence;
  return fmt::format("{} \"{}\" ({:.0f}% likely)", short_hash(since.items.at(0)), since.subject,
                     std::min(99.0, std::floor(100 * since.confidence)));
}

void add_failure(std::vector<StoryLine>& lines, const HuntFindings& found) {
  if (found.quarry) {
    const std::string limit =
        found.hang_limit ? fmt::format(" (it had not ended after {})", format_duration(*found.hang_limit)) : "";
    lines.push_back({"Failure", found.quarry->kind.title + limit, found.quarry->grind});
  }
  if (!found.test_case.empty()) lines.push_back({"Case", found.test_case});
  if (found.plainly) {
    lines.push_back(
        {"Plainly",
         rate_text(found.plainly->failures, found.plainly->runs) +
             (found.plainly_on.empty() ? "" : ", on " + shortened(found.plainly_on, 100)) +
             (found.has_failed_plainly && found.plainly->failures == 0 ? ", though other plain runs did fail" : ""),
         found.evidence.plainly});
  }
  for (const auto& [approach, runs] : found.tried) {
    if (!found.quarry && approach != Approach::plainly)
      lines.push_back({"Tried", approach_text(approach) + ", " + rate_text(0, runs)});
  }
}

void add_next_steps(std::vector<StoryLine>& lines, const HuntFindings& found, GrindId hunt) {
  if (found.recipe) {
    const Trials& quarry = found.recipe->quarry;
    lines.push_back(
        {"Repeat",
         quarry.failures > 0 ? "fails " + k_of_n(quarry) : "did not fail in " + count_of(quarry.runs, "fresh run"),
         found.recipe->grind, command_for(RerunStep{found.recipe->grind}), true});
  }
  if (found.baseline) lines.push_back({"Then", "once you have a fix", 0, fmt::format("grinder verify {}", hunt), true});
  if (found.finding == HuntFinding::not_reproduced)
    lines.push_back({"Then", "ten times the budget could find a failure that is about ten times rarer"});
  if (!found.finding || found.left_undone.empty()) return;
  lines.push_back({"Not done", "it did not " + join(found.left_undone, "; nor ") +
                                   (found.ran_out_of_time ? ". A larger budget would allow more" : "")});
}

}  // namespace

std::string place_text(const ListedPause& pause) {
  const std::string source = pause.file.empty() ? "" : fmt::format(" ({}:{})", pause.file, pause.line);
  return fmt::format("{} {} in {}{}", pause.after ? "after" : "before", pause.call, pause.function, source);
}

std::string approach_text(Approach approach) {
  constexpr std::array texts = {"plainly", "beside copies of itself", "shuffled", "under chaos",
                                "with eager compilation"};
  return texts.at(static_cast<size_t>(approach));
}

std::string headline_of(const HuntFindings& found, bool was_cancelled) {
  const std::string cost = format_duration(found.seconds < 1 ? found.seconds : std::round(found.seconds)) + " and " +
                           count_of(found.runs, "run");
  if (was_cancelled) return "Cancelled after " + cost + ".";
  if (!found.finding) return found.steps.empty() ? "Hunting." : "Hunting. Its finished steps took " + cost + ".";
  switch (*found.finding) {
    case HuntFinding::explained: return "Explained in " + cost + ".";
    case HuntFinding::reproduced:
      return "Reproduced in " + cost +
             (found.left_undone.empty() ? ". Nothing that was tried changes how often it fails."
                                        : ", but not explained.");
    case HuntFinding::always_fails: return "It always fails. The hunt took " + cost + ".";
    case HuntFinding::not_reproduced: return "Not reproduced in " + cost + ".";
    case HuntFinding::no_verdict: break;
  }
  return "No verdict: " + (found.problem.empty() ? "no run said anything about the test." : found.problem);
}

std::vector<StoryLine> story_of(const HuntFindings& found, GrindId hunt) {
  constexpr size_t most_others = 5;
  std::vector<StoryLine> lines;
  add_failure(lines, found);
  if (!found.where.empty())
    lines.push_back({"Where",
                     either(found.where) + (found.where.size() > 1 ? " (the machines cannot tell these apart)" : ""),
                     found.evidence.where});
  for (std::string& text : needs_texts(found.needs)) lines.push_back({"Needs", std::move(text), found.evidence.needs});
  if (found.since) lines.push_back({"Since", since_text(*found.since), found.evidence.since});
  for (const Lead& lead : found.leads) {
    const std::string speaker = is_among(lead.source, "seed chaos") ? "" : lead.source + " reports: ";
    lines.push_back({"Lead", speaker + lead.text, lead.grind, fmt::format("grinder show {}", lead.grind)});
  }
  for (size_t index = 0; index < std::min(found.others.size(), most_others); ++index)
    lines.push_back({"Also saw", found.others[index].kind.title, found.others[index].grind,
                     fmt::format("grinder show {}", found.others[index].grind)});
  if (found.others.size() > most_others)
    lines.push_back({"Also saw", fmt::format("{} more kinds of failure", found.others.size() - most_others)});
  add_next_steps(lines, found, hunt);
  return lines;
}

}  // namespace grinder
