#include "agent/runner/context.hpp"

#include <fmt/core.h>

#include "schema/base/bytes.hpp"

namespace grinder {

void FileRefusals::remember(const std::string& signature, RunNumber run) {
  const std::lock_guard lock(mutex_);
  refused_from_[signature] = run;
}

bool FileRefusals::covers(const std::string& signature, RunNumber run) {
  const std::lock_guard lock(mutex_);
  return refused_from_.contains(signature) && run >= refused_from_.at(signature);
}

void RunTimes::add(int variant, Seconds duration) {
  const std::lock_guard lock(mutex_);
  sums_[variant].first += duration;
  ++sums_[variant].second;
}

std::optional<Seconds> RunTimes::mean(int variant) {
  const std::lock_guard lock(mutex_);
  const auto [sum, runs] = sums_[variant];
  return runs == 0 ? std::nullopt : std::optional(sum / static_cast<double>(runs));
}

// The random part keeps this apart from an earlier directory of the same grind that is still being removed.
GrindContext::GrindContext(const AgentContext& agent, const GrindInfo& grind, Workspaces::AwaitRemovals await_removals)
    : patterns(grind.spec.fail_on, grind.spec.require),
      workspaces(
          fmt::format("{}/grinds/{:06x}{}", agent.work_directory, grind.key & 0xffffff, random_hex(3)), grind.spec,
          agent.machine, agent.cache, agent.setups,
          [&agent, id = grind.id](const std::string& value, const Interrupt& interrupt) {
            const Json request = Json::object({{"value", value}, {"machine", to_json(agent.machine)}});
            return parse_spec(
                agent.coordinator.post(fmt::format("/api/v1/grinds/{}/candidate", id), request, interrupt));
          },
          std::move(await_removals)) {}

}  // namespace grinder
