#include <algorithm>
#include <cmath>

#include "coordinator/hunting/stages.hpp"
#include "schema/model/label_expression.hpp"

namespace grinder {
namespace {

// In a static program, Valgrind cannot tell the C library's own tricks from faults. Agents send only a title for the
// place, and the library's functions begin with an underscore and have no line of source after them.
bool is_in_c_library(const FailureKind& kind) {
  return kind.title.find(" in _") != std::string::npos && !kind.title.ends_with(')');
}

// The first error that says something new about the program's own code. A lead names its tool, so the title need not.
std::optional<std::string> lead_in(const StepResult& result, const std::optional<Quarry>& quarry) {
  constexpr std::string_view prefix = "Valgrind: ";
  for (const FailureKind& kind : result.whole.kinds) {
    if (kind.is_timeout || is_in_c_library(kind) || (quarry && kind.is_same_as(quarry->kind))) continue;
    return kind.title.substr(kind.title.starts_with(prefix) ? prefix.size() : 0);
  }
  return std::nullopt;
}

std::string answer_of_tool(const StepResult& result, const std::optional<std::string>& lead) {
  if (result.total[Outcome::timeout] == result.total.runs()) return "It did not end in time.";
  return lead ? "It reported: " + *lead : "It reported nothing about the program's own code.";
}

}  // namespace

void ask_valgrind(Trail& trail) {
  constexpr int64_t slowdown = 50;
  const auto has_valgrind = [](const Machine& machine) {
    return std::count(machine.tools.begin(), machine.tools.end(), "valgrind") > 0;
  };
  Strings able;
  for (const Machine& machine : trail.machines()) {
    if (has_valgrind(machine)) able.push_back(quote_label(machine.name));
  }
  for (const char* tool : {"memcheck", "helgrind"}) {
    if (able.empty() || !trail.affords(slowdown, 0.3, std::string("run it under ") + tool)) return;
    Conditions conditions{.alone = trail.conditions.alone, .preceded_by = trail.conditions.preceded_by, .tool = tool};
    Step step = trail.step(std::string("What does ") + tool + " say?", {{"", conditions}}, 2, 0.3);
    step.on = step.on.empty() ? join(able, " || ") : "(" + step.on + ") && (" + join(able, " || ") + ")";
    step.stop.failures = 1;
    step.timeout = std::ceil(std::min(std::max(20.0, 4 * slowdown * trail.pace()), std::max(trail.time_left(), 1.0)));
    const StepResult& result = trail.ask(step).result();
    const std::optional<std::string> lead = lead_in(result, trail.found.quarry);
    if (lead) trail.found.leads.push_back({tool, *lead, result.id});
    if (result.total.runs() > 0) trail.found.steps.back().answer = answer_of_tool(result, lead);
  }
}

}  // namespace grinder
