#include "coordinator/wording/measures.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/analysis/counts.hpp"
#include "coordinator/wording/numbers.hpp"
#include "schema/model/duration.hpp"

namespace grinder {
namespace {

std::string who_varies(const Counts& counts) {
  const std::vector<FunctionCounts> varying = varying_functions(counts);
  const auto own = std::find_if(varying.begin(), varying.end(), [](const FunctionCounts& f) { return !f.in_loader; });
  if (varying.empty()) return "";
  if (own == varying.end()) return " Only the dynamic loader varies, not the program.";
  return fmt::format(" Outside the dynamic loader, {} varies most.", own->self.name);
}

const char* ending_for(Crowding::Finding finding) {
  using enum Crowding::Finding;
  switch (finding) {
    case no_slower: return ": no slower.";
    case more_work: return ": it did more work.";
    case same_work_waiting_off_cpu: return ": the same work, more waiting, for a core, a lock or I/O.";
    case same_work_waiting_on_cpu:
      return ": the same work, more waiting, on the CPU: for memory, or for a core that is shared or slowed.";
    case waiting: return ": more waiting, for a core, a lock or I/O.";
    case waiting_and_more_cpu:
      return ": more waiting, and more CPU time too. To tell more work from slower work, add --tool cachegrind.";
    case more_cpu: break;
  }
  return ". To tell more work from slower work, add --tool cachegrind.";
}

}  // namespace

std::string crowding_text(const Crowding& crowding) {
  return fmt::format("With more runs at once ({}), each took {} the wall time and {} the CPU time{}{}",
                     crowding.wider_variant, times(crowding.time), times(crowding.cpu),
                     crowding.instructions ? fmt::format(", for {:.3f}x the instructions", *crowding.instructions) : "",
                     ending_for(crowding.finding));
}

std::string limit_text(const std::string& variant, const ScaledLimit& limit) {
  return fmt::format(
      "{} inherits the {} of {}, scaled to {} {}", variant, limit.is_timeout ? "timeout" : "silence limit",
      format_duration(limit.inherited), format_duration(limit.inherited * limit.scale),
      limit.measured ? "by its measured slowdown" : "as a guess, with no passing run to measure its slowdown by");
}

std::string counts_text(const Counts& counts, const CountRange& event) {
  if (event.runs < 2)
    return fmt::format("{} is {} in one run; it takes two to see if it repeats.", event.name, with_commas(event.min));
  if (event.min == event.max)
    return fmt::format("{} is identical in {}: {}.", event.name, count_of(event.runs, "run"), with_commas(event.min));
  const double spread = static_cast<double>(event.max - event.min) / static_cast<double>(event.max);
  return fmt::format("{} varies over {}, from {} to {} ({}).{}", event.name, count_of(event.runs, "run"),
                     with_commas(event.min), with_commas(event.max), percent(spread),
                     &event == counts.events.data() ? who_varies(counts) : "");
}

}  // namespace grinder
