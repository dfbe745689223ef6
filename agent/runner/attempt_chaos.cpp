#include "agent/process/noise.hpp"
#include "agent/runner/attempt.hpp"

// An attempt's part in --chaos and --pause-at.
namespace grinder {
namespace {

constexpr Seconds time_for_a_tool = 60;

}  // namespace

void Attempt::begin_chaos(Command& command) {
  // The supervisor is idle whenever this is called: before the test, and after it.
  const RunTool run_tool = [this](const Strings& arguments) {
    Command tool{arguments, slot_.agent_.inherited};
    tool.environment.erase("DEBUGINFOD_URLS");
    return output_of(supervisor(), tool, time_for_a_tool, &interrupt_);
  };
  const RunChaos::Setting setting{
      variant_, {task_.run.variant, task_.run.value}, task_.run.seed, slot_.directory_, grind_.chaos, run_tool};
  chaos_.emplace(setting, command, cores_for(allowed_cores(), 1, slot_.number_)[0]);
  chaos_->start(supervisor().pid());
}

void Attempt::conclude_chaos() {
  chaos_->conclude(result_);
  if (is_failure(result_.judgement.outcome) || replay_ != nullptr)
    append_to_log("chaos", join(lines_of(*result_.chaos), "\n") + "\n");
}

}  // namespace grinder
