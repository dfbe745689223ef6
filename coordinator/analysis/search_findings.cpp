#include <fmt/core.h>

#include <algorithm>

#include "coordinator/analysis/conclusions.hpp"
#include "coordinator/analysis/rates.hpp"

namespace grinder {
namespace {

Json finding(Json json, const char* name, const std::string& text, const std::string& command = "") {
  return with_words(json.set("finding", name), text, command);
}

Json verification(const GrindFacts& grind, Json json) {
  const Search& search = grind.spec.search;
  const Tally total = grind.total();
  const GrindId id = grind.record.id;
  const std::string baseline = "the baseline failed " + k_of_n({search.baseline_failures, search.baseline_runs});
  json.set("needed_runs", search.needed_runs);
  for (const FailureGroup& group : grind.groups) {
    if (std::find(search.signatures.begin(), search.signatures.end(), group.signature) == search.signatures.end())
      continue;
    return finding(json, "still_fails",
                   fmt::format("Still fails in the same way, in run {}: {}.", group.example, group.title),
                   fmt::format("grinder replay {} {}", id, group.example));
  }
  if (!grind.groups.empty()) {
    const FailureGroup& group = grind.groups[0];
    return finding(json, "other_failure",
                   fmt::format("Not shown to be fixed: run {} failed in another way: {}.", group.example, group.title),
                   fmt::format("grinder log {} {}", id, group.example));
  }
  if (grind.late_failures > 0)
    return finding(json, "other_failure", "Not shown to be fixed: an attempt that came too late to count failed.");
  const int64_t clean = total[Outcome::pass];
  if (grind.record.state == GrindState::done && clean >= search.needed_runs) {
    json.set("confidence", 0.99);
    return finding(
        json, "fixed",
        fmt::format("Fixed: {} on the agents where {}. The rate is now below {}; a rarer failure could remain.",
                    count_of(clean, "clean run"), baseline, percent(rate_interval(0, clean).high)));
  }
  const std::string need = fmt::format("{} are needed, since {}", count_of(search.needed_runs, "clean run"), baseline);
  if (search.needed_runs <= grind.spec.runs)
    return finding(json, "undecided", fmt::format("Undecided: {}; {} have passed.", need, with_commas(clean)));
  return finding(
      json, "undecided",
      fmt::format("Undecided: {}, and the budget is {}. More failures in the baseline cut the need sharply, so collect "
                  "some on the old build first.",
                  need, with_commas(grind.spec.runs)),
      fmt::format("grinder rerun {} --where-failed --same-build --until-failures 10 -n 100000", search.baseline));
}

std::string more_runs(const GrindFacts& grind) {
  return grind.record.ended_at
             ? fmt::format("grinder rerun {} -n {}", grind.record.id, std::min<int64_t>(grind.spec.runs * 4, 1'000'000))
             : "";
}

std::string asides(const Json& found) {
  std::string text;
  if (const Strings skipped = found["skipped"].is_null() ? Strings() : Field(found["skipped"]).texts();
      !skipped.empty()) {
    text += " Skipped, since they did not build or could not show the failure: " + list_some(skipped, 5) + ".";
  }
  if (const int64_t others = found["other_failures"].integer())
    text += " " + count_of(others, "failure") + " of other kinds did not count.";
  return text;
}

Json bisection(const GrindFacts& grind, Json json) {
  const Json& found = grind.record.findings;
  const Strings& values = grind.spec.search.values;
  const auto first = static_cast<ptrdiff_t>(found["first"].integer());
  const auto last = static_cast<ptrdiff_t>(found["last"].integer());
  const std::string noun = grind.spec.search.over_commits ? "commit" : "value";
  const std::string chance = fmt::format("{} likely, after {}", percent(std::min(0.999, found["confidence"].number())),
                                         count_of(grind.total().runs(), "run"));
  json.set("confidence", found["confidence"]).set("range", Json::Array{values[first], values[last]});
  json.set("skipped", found["skipped"]).set("candidates", found["candidates"]);
  if (!found["done"].flag() || first != last) {
    return finding(json, "undecided",
                   fmt::format("Undecided: the first bad {} is one of {}, from {} to {} ({}).{}", noun,
                               with_commas(last - first + 1), values[first], values[last], chance, asides(found)),
                   found["done"].flag() ? "" : more_runs(grind));
  }
  const std::string caveat = first == 0 ? " Nothing before it was run, so the failure may be older still." : "";
  return finding(json.set("culprit", values[first]), "found",
                 fmt::format("The first bad {} is {} ({}).{}{}", noun, values[first], chance, caveat, asides(found)),
                 grind.spec.search.over_commits ? "git show " + values[first] : "");
}

Json narrowing(const GrindFacts& grind, Json json) {
  const Json& found = grind.record.findings;
  const Strings& lines = grind.spec.search.values;
  Selection selection{static_cast<size_t>(found["unsettled"].integer()), {}};
  for (const Json& line : found["kept"].items()) selection.kept.push_back(line.integer());
  const Strings items = selected_lines(lines, selection);
  json.set("items", items).set("confidence", found["confidence"]);
  const std::string runs = count_of(grind.total().runs(), "run");
  if (!found["done"].flag() && selection.kept.empty()) {
    return finding(json, "undecided",
                   fmt::format("Undecided after {}: no line is settled yet; any that the failure needs are among the "
                               "first {} of the {}.{}",
                               runs, selection.start, lines.size(), asides(found)),
                   more_runs(grind));
  }
  if (!found["done"].flag()) {
    return finding(
        json, "undecided",
        fmt::format("Undecided after {}: the failure needs {} of the {} lines and perhaps some of the first {}.{}",
                    runs, selection.kept.size(), lines.size(), selection.start, asides(found)),
        more_runs(grind));
  }
  if (items.empty())
    return finding(
        json, "found",
        fmt::format("It fails with none of the lines, so the file is not what matters ({}).{}", runs, asides(found)));
  return finding(
      json, "found",
      fmt::format("The failure needs {} of the {} lines ({} likely, after {}): {}.{}", items.size(), lines.size(),
                  percent(std::min(0.999, found["confidence"].number())), runs, list_some(items, 20), asides(found)));
}

}  // namespace

Json search_finding(const GrindFacts& grind) {
  const Search::Kind kind = grind.spec.search.kind;
  if (kind == Search::Kind::none) return {};
  Json json = Json::object({{"finding", nullptr},
                            {"culprit", nullptr},
                            {"items", nullptr},
                            {"confidence", nullptr},
                            {"needed_runs", nullptr},
                            {"range", nullptr},
                            {"skipped", Json::array()},
                            {"candidates", Json::array()}});
  if (kind == Search::Kind::verify) return verification(grind, json);
  if (grind.record.findings["reproduced"].flag())
    return kind == Search::Kind::bisect ? bisection(grind, json) : narrowing(grind, json);

  const Tally total = grind.total();
  const bool gave_up = grind.record.state == GrindState::done && total.runs() > 0;
  const std::string start = kind == Search::Kind::narrow ? "the whole file"
                                                         : (grind.spec.search.over_commits ? "commit " : "value ") +
                                                               grind.spec.search.values.back();
  if (total.runs() == 0) {
    const std::string why = grind.first_unusable_reason.empty() ? "" : " (" + grind.first_unusable_reason + ")";
    return finding(json, "undecided",
                   total.unusable() > 0 ? "Undecided: " + start + " could not be run" + why + "."
                                        : "Undecided: no run has finished.");
  }
  return finding(json, gave_up ? "not_reproduced" : "undecided",
                 fmt::format("{}: with {} it failed {}, and the search needs {} twice.",
                             gave_up ? "Not reproduced" : "Undecided", start, rate_text(total.failures(), total.runs()),
                             grind.spec.search.group.empty() ? "the same failure"
                                                             : "a failure of group " + grind.spec.search.group),
                 gave_up ? more_runs(grind) : "");
}

}  // namespace grinder
