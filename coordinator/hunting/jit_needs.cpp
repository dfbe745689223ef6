#include <algorithm>

#include "coordinator/hunting/jvm_logs.hpp"
#include "coordinator/hunting/stages.hpp"
#include "schema/model/ladders.hpp"

namespace grinder {
namespace {

constexpr std::string_view compile_only = "compileonly ";

Conditions with_flags(Conditions conditions, Strings flags, const Strings& more = {}) {
  flags.insert(flags.end(), more.begin(), more.end());
  conditions.jit = std::move(flags);
  return conditions;
}

// Those of a failing run if there is one, since a run may compile more before it fails than it ever would otherwise.
Strings methods_under(Trail& trail, const std::string& question, const Strings& flags, int64_t runs) {
  Step step = trail.step(question, {{"", with_flags(trail.conditions, flags)}}, runs, 0.2);
  step.stop.failures = 1;
  return trail.ask(step).result().compiled_methods;
}

// "" if the flags reach no JVM that lists what it compiles.
std::string jvm_of(Trail& trail) {
  if (!methods_under(trail, "Is its JVM HotSpot?", {hotspot_listing}, 1).empty()) return "hotspot";
  return methods_under(trail, "Is its JVM OpenJ9?", {openj9_listing}, 1).empty() ? "" : "openj9";
}

struct Climb {
  const Rung* rung = nullptr;
  const Rung* below = nullptr;  // The highest rung of a lower level.
  double yield = 0;
};

// The rung that fails most, of the lowest level that fails.
std::optional<Climb> lowest_failing_rung(Trail& trail, std::span<const Rung> rungs) {
  std::vector<Setting> settings = {{"its own flags", with_flags(trail.conditions, {})}};
  for (const Rung& rung : rungs) settings.push_back({rung.name, with_flags(trail.conditions, rung.flags)});
  const Answer answer =
      trail.ask(trail.step("How much compilation does it need?", settings, runs_for(6, trail.rate, 4), 0.4));
  double best = 0;
  for (size_t index = 0; index < rungs.size(); ++index) best = std::max(best, answer.yield(index + 1));
  Climb climb;
  for (size_t index = 0; index < rungs.size(); ++index) {
    const double yield = answer.yield(index + 1);
    if (climb.rung != nullptr && rungs[index].level != climb.rung->level) break;
    if (yield == 0 || yield < best / 4 || yield < climb.yield) continue;
    climb.rung = &rungs[index];
    climb.yield = yield;
  }
  if (climb.rung == nullptr || climb.rung == rungs.data()) return std::nullopt;
  for (climb.below = climb.rung; climb.below->level == climb.rung->level;) --climb.below;
  return climb;
}

struct Methods {
  Strings names;
  Strings flags;  // With these, only those methods are compiled.
};

Methods needed_methods(Trail& trail, const Rung& rung, bool is_hotspot) {
  if (!trail.affords(runs_for(30, trail.rate, 30), 0.6, "find the compiled methods that it needs")) return {};
  Strings listing = rung.flags;
  listing.emplace_back(is_hotspot ? hotspot_listing : openj9_listing);
  Strings lines = methods_under(trail, "Which methods does it compile?", listing, runs_for(5, trail.rate, 3));
  if (lines.empty()) return {};
  for (std::string& line : lines) line.insert(0, is_hotspot ? compile_only : "");
  const Strings from_file = is_hotspot ? Strings{"-XX:CompileCommand=quiet", "-XX:CompileCommandFile={{items}}"}
                                       : Strings{"-Xjit:limitFile={{items}}"};
  Step step = trail.step("Which of those methods does it need?",
                         {{"", with_flags(trail.conditions, rung.flags, from_file)}}, default_search_runs, 0.6);
  step.kind = Step::Kind::narrow_lines;
  step.items = lines;
  step.search = Json::object({{"group", trail.found.quarry->kind.signature}});
  const std::optional<SearchResult>& found = trail.ask(step).result().search;
  if (!found || !found->is_found || found->items.empty()) return {};
  Methods methods;
  if (is_hotspot) methods.flags = {"-XX:CompileCommand=quiet"};
  for (const std::string& line : found->items) {
    methods.names.push_back(is_hotspot ? line.substr(compile_only.size()) : method_of_limit_line(line));
    if (is_hotspot) methods.flags.push_back("-XX:CompileCommand=compileonly," + methods.names.back());
  }
  if (!is_hotspot) methods.flags = {"-Xjit:limit={" + join(methods.names, "|") + "}"};
  return methods;
}

}  // namespace

void climb_ladder(Trail& trail, Claims& claims) {
  if (!trail.affords(runs_for(30, trail.rate, 24), 0.4, "climb the JVM's ladder of optimisation")) return;
  const std::string jvm = jvm_of(trail);
  if (jvm.empty()) {
    trail.found.left_undone.emplace_back("climb the JVM's ladder, since no JVM was seen to take its flags");
    return;
  }
  std::span<const Rung> rungs = ladders().at(jvm);
  // -Xcomp takes many times as long, and adds nothing to a failure that is there without it.
  if (jvm == "hotspot") rungs = rungs.first(rungs.size() - 1);
  const std::optional<Climb> climb = lowest_failing_rung(trail, rungs);
  if (!climb) return;
  trail.rate = climb->yield;
  // The user's own lines have the one file that a search can narrow.
  const Methods methods = trail.goal.items.empty() ? needed_methods(trail, *climb->rung, jvm == "hotspot") : Methods();
  trail.conditions = with_flags(trail.conditions, climb->rung->flags, methods.flags);
  const auto without = [=](Conditions conditions) {
    return with_flags(std::move(conditions), climb->below->flags, methods.flags);
  };
  claims.push_back({climb->rung->level, without, 0, [=](Needs& needs) {
                      needs.variant = climb->rung->name;
                      needs.level = climb->rung->level;
                      if (methods.names.empty()) return;
                      needs.items = methods.names;
                      needs.items_are_methods = true;
                    }});
}

}  // namespace grinder
