#include "coordinator/triage/triage_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/wording/numbers.hpp"
#include "coordinator/wording/tally_json.hpp"

namespace grinder {
namespace {

using enum TriageFinding;

std::string why_not_excused(const RedBuildCase& test, const TriageGoal& goal, TriageFinding finding) {
  if (finding == is_new) return "";
  if (!goal.lacking_machine.empty())
    return "no agent has the label " + goal.lacking_machine + " of the build's machine";
  const bool is_known_flake = finding == flake && test.is_flaky_on_main;
  return goal.base_has_change && !is_known_flake ? "the base already has the change, so give an older one" : "";
}

std::string counts_in_words(const Contest& contest, Way way, bool of_others) {
  constexpr std::array ways = {"Alone", "In its suite", "In the build's order"};
  const auto share = [&](const SideCounts& side) {
    return k_of_n({of_others ? side.others : side.alike, side.runs()});
  };
  return fmt::format("{}, it failed in {} way in {} runs with the change, and in {} without it.", ways.at(way),
                     of_others ? "another" : "this", share(contest.change()), share(contest.base()));
}

std::string other_failure(const Contest& contest, Way way) {
  return counts_in_words(contest, way, true) +
         (contest.other_title().empty() ? "" : " That was: " + contest.other_title());
}

std::string sentence_of_new(const WayRuns& runs, Way way) {
  const Contest& contest = runs.contest;
  if (runs.base_lacks_case) {
    return fmt::format("The base does not run this case, so its failure came with the change. It failed {} runs here.",
                       k_of_n({contest.change().runs() - contest.change().passes, contest.change().runs()}));
  }
  if (contest.is_excess_of_others()) return "The change makes it fail more often. " + other_failure(contest, way);
  return (contest.base().alike > 0    ? "The change made this failure more frequent. "
          : contest.base().others > 0 ? "The change makes it fail in a new way. "
                                      : "The change brought this failure. ") +
         counts_in_words(contest, way, false);
}

std::string sentence_of_unknown(const RedBuildCase& test, const TriagedCase& triaged, bool was_cancelled) {
  if (test.is_build_error) return "Its code did not compile or load, and that is never excused.";
  const auto& [runs, ruling] = triaged;
  const Contest& contest = runs[ruling.way].contest;
  std::string problem;
  bool was_open = false;
  for (const Way way : all_ways) {
    was_open = was_open || (ruling.wanted[way] && runs[way].is_open);
    if (ruling.wanted[way] && !runs[way].problem.empty()) problem = runs[way].problem;
  }
  const std::string end = was_cancelled ? "The triage was cancelled." : "The budget ran out.";
  if (contest.rounds() == 0) return was_open ? end + " It was not run." : "It could not be run: " + problem;
  const std::string counts = counts_in_words(contest, ruling.way, false);
  if (contest.shows_reported_failure() || was_cancelled)
    return was_open ? end + " " + counts : counts + " The runs that would decide could not be made: " + problem;
  return "The build's failure did not come again. " + counts +
         (contest.change().others > 0 ? " " + other_failure(contest, ruling.way) : "");
}

std::string sentence_of_case(const Triage& triage, size_t index, std::optional<TriageFinding> finding,
                             bool was_cancelled) {
  const RedBuildCase& test = triage.goal().cases[index];
  const auto& [runs, ruling] = triage.cases()[index];
  const Contest& contest = runs[ruling.way].contest;
  const std::string counts = counts_in_words(contest, ruling.way, false);
  if (!finding) return contest.rounds() == 0 ? "It has not been run yet." : counts;
  if (!ruling.finding) return sentence_of_unknown(test, triage.cases()[index], was_cancelled);
  if (finding == is_new) return sentence_of_new(runs[ruling.way], ruling.way);
  if (finding == unknown)
    return counts + " That is no excuse, since " + why_not_excused(test, triage.goal(), *ruling.finding) + ".";
  std::string text = (finding == flake ? "It is a flake. " : "It was broken before the change. ") + counts;
  if (contest.base().passes == 0 && finding == flake) text += " In its suite it passes, so it depends on the order.";
  if (test.on_main.failures > 0) text += " On the main branch it did so in " + k_of_n(test.on_main) + " builds.";
  if (const WayRuns& suite = runs[way_suite]; triage.goal().has_suite && suite.contest.rounds() == 0)
    text += " It was not checked in its suite: " + (suite.problem.empty() ? "the budget ran out." : suite.problem);
  return text;
}

Json name_of_finding(std::optional<TriageFinding> finding) {
  return finding ? Json(triage_finding_names.at(static_cast<size_t>(*finding))) : Json();
}

Json tally_or_null(const Trials& trials) {
  return trials.runs == 0 ? Json() : tally_json(trials);
}

Json case_json(const Triage& triage, size_t index, std::optional<TriageFinding> finding, bool was_cancelled) {
  const RedBuildCase& test = triage.goal().cases[index];
  const Way way = triage.cases()[index].ruling.way;
  const WayRuns& runs = triage.cases()[index].runs[way];
  const auto tally_of = [](const SideCounts& side) { return tally_or_null({side.runs() - side.passes, side.runs()}); };
  const bool names_case = triage.goal().case_parameter.empty();
  Json hunt = Json::object({{"grind", runs.shown_in}});
  if (names_case) hunt.set("case", test.name);
  return Json::object({{"name", test.name},
                       {"finding", name_of_finding(finding)},
                       {"summary", sentence_of_case(triage, index, finding, was_cancelled)},
                       {"is_case", true},
                       {"message", test.message},
                       {"way", runs.shown_in == 0 ? Json() : Json(way_names.at(way))},
                       {"change", tally_of(runs.contest.change())},
                       {"base", tally_of(runs.contest.base())},
                       {"history", tally_or_null(test.on_main)},
                       {"grind", runs.shown_in == 0 ? Json() : Json(runs.shown_in)},
                       {"hunt", finding == flake ? hunt : Json()}});
}

std::string sentence_of_build(const Triage& triage, std::optional<TriageFinding> finding) {
  const Strings& problems = triage.goal().problems;
  const auto failed = [](const SideCounts& side) { return k_of_n({side.runs() - side.passes, side.runs()}); };
  Strings sentences;
  if (!problems.empty()) sentences.push_back("This is never excused: " + list_some(problems, 5) + ".");
  if (finding)
    sentences.push_back(fmt::format(
        "The whole command failed {} runs with the change, and {} without it. A case that the report does not show {} "
        "failing.",
        failed(triage.whole_runs().change()), failed(triage.whole_runs().base()), finding == is_new ? "is" : "may be"));
  return join(sentences, " ");
}

Json build_entry(const std::string& summary, TriageFinding finding) {
  Json json = Json::object({{"name", "(the build)"},
                            {"finding", name_of_finding(finding)},
                            {"summary", summary},
                            {"is_case", false},
                            {"message", ""}});
  for (const char* name : {"way", "change", "base", "history", "grind", "hunt"}) json.set(name, nullptr);
  return json;
}

using FindingCounts = std::array<int64_t, triage_finding_names.size()>;

std::string headline_of(const FindingCounts& counts, std::optional<TriageFinding> on_build, const TriageGoal& goal,
                        bool has_ended) {
  const int64_t total = std::ssize(goal.cases);
  if (!has_ended) return "Running " + count_of(total, "failed case") + " with and without the change.";
  if (total == 0 && !on_build) return "No case failed in the reports, so there was nothing to excuse.";
  constexpr std::array nouns = {"new", "unknown", "flaky", "broken before"};
  Strings parts;
  for (size_t finding = 0; finding < counts.size(); ++finding) {
    if (counts[finding] > 0) parts.push_back(with_commas(counts[finding]) + " " + nouns.at(finding));
  }
  const auto has = [&](TriageFinding finding) {
    return on_build == finding || counts[static_cast<size_t>(finding)] > 0;
  };
  return std::string(has(is_new)    ? "The change is at fault."
                     : has(unknown) ? "The build is not excused."
                                    : "The change is not at fault.") +
         (total == 0 ? "" : fmt::format(" {} failed: {}.", count_of(total, "case"), join(parts, ", "))) +
         (on_build ? " Something went wrong outside the reported cases." : "");
}

}  // namespace

std::optional<TriageFinding> finding_of_case(const Triage& triage, size_t test, bool has_ended) {
  const std::optional<TriageFinding> finding = triage.cases()[test].ruling.finding;
  if (!finding) return has_ended ? std::optional(unknown) : std::nullopt;
  return why_not_excused(triage.goal().cases[test], triage.goal(), *finding).empty() ? *finding : unknown;
}

Json triage_report(const Triage& triage, bool was_cancelled) {
  const TriageGoal& goal = triage.goal();
  const bool has_ended = was_cancelled || !triage.next();
  FindingCounts counts{};
  std::map<std::pair<std::optional<TriageFinding>, std::string>, Json::Array> by_kind;
  for (size_t test = 0; test < goal.cases.size(); ++test) {
    const std::optional<TriageFinding> finding = finding_of_case(triage, test, has_ended);
    if (finding) ++counts.at(static_cast<size_t>(*finding));
    by_kind[{finding, kind_of_message(goal.cases[test].message)}].push_back(
        case_json(triage, test, finding, was_cancelled));
  }
  const std::optional<TriageFinding> on_runs = has_ended ? triage.finding_on_build() : std::nullopt;
  const std::optional<TriageFinding> on_build = on_runs || goal.problems.empty() ? on_runs : unknown;
  if (on_build) by_kind[{on_build, ""}].push_back(build_entry(sentence_of_build(triage, on_runs), *on_build));
  Json cases = Json::array();
  Json groups = Json::array();
  for (auto& [kind, members] : by_kind) {
    const size_t group = groups.items().size();
    groups.push(Json::object(
        {{"finding", name_of_finding(kind.first)}, {"message", members[0]["message"]}, {"count", members.size()}}));
    for (Json& member : members) cases.push(std::move(member.set("group", group)));
  }
  return Json::object({{"finding", !has_ended        ? Json()
                                   : by_kind.empty() ? Json("passed")
                                                     : groups.items()[0]["finding"]},
                       {"summary", headline_of(counts, on_build, goal, has_ended)},
                       {"build", goal.build},
                       {"base", goal.base["commit"]},
                       {"commit", goal.change["commit"]},
                       {"cases", cases},
                       {"groups", groups},
                       {"seconds", triage.seconds()},
                       {"runs", triage.runs()},
                       {"steps", steps_json(triage.steps())}});
}

}  // namespace grinder
