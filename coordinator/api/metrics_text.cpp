#include "coordinator/api/metrics_text.hpp"

#include <fmt/core.h>

#include "coordinator/api/fleet_json.hpp"

namespace grinder {
namespace {

class Exposition {
 public:
  void family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    text += fmt::format("# HELP grinder_{0} {1}\n# TYPE grinder_{0} {2}\n", name, help, type);
  }

  template <class Number>
  void sample(std::string_view suffix, Number value) {
    text += fmt::format("grinder_{}{} {}\n", name_, suffix, value);
  }

  void sample(std::string_view label, std::string_view is, int64_t value) {
    sample(fmt::format("{{{}=\"{}\"}}", label, is), value);
  }

  std::string text;

 private:
  std::string_view name_;
};

void add_fleet(Exposition& out, const std::vector<AgentStatus>& agents) {
  std::map<AgentState, int64_t> states = {
      {AgentState::online, 0}, {AgentState::draining, 0}, {AgentState::benched, 0}, {AgentState::offline, 0}};
  int64_t busy = 0;
  int64_t idle = 0;
  for (const AgentStatus& agent : agents) {
    ++states[agent.state];
    busy += std::ssize(agent.runs);
    if (agent.state == AgentState::online) idle += agent.slots - std::ssize(agent.runs);
  }
  out.family("agents", "gauge", "Known agents.");
  for (const auto& [state, count] : states) out.sample("state", name_of(state), count);
  out.family("slots", "gauge", "Slots that have a run, and those that could take one now.");
  out.sample("state", "busy", busy);
  out.sample("state", "idle", idle);
}

}  // namespace

std::string metrics_text(const Metrics& metrics, const QueueStatus& queue, const std::vector<AgentStatus>& agents) {
  Exposition out;
  out.family("grinds", "gauge", "Grinds that have not ended.");
  out.sample("state", "queued", queue.queued_grinds);
  out.sample("state", "running", queue.running_grinds);
  out.family("queued_runs", "gauge", "Runs that wait for a slot; with a stop rule, the most there may be.");
  out.sample("", queue.waiting_runs);
  add_fleet(out, agents);
  out.family("runs_total", "counter", "Runs stored since the coordinator started.");
  for (size_t outcome = 0; outcome < outcome_names.size(); ++outcome)
    out.sample("outcome", outcome_names[outcome], metrics.runs.outcomes[outcome]);
  out.family("lost_attempts_total", "counter", "Attempts given up because their agent went away.");
  out.sample("", metrics.lost_attempts);
  out.family("failed_commits_total", "counter", "Commits that could not be stored, as on a full disk.");
  out.sample("", metrics.failed_commits);
  out.family("commit_duration_seconds", "histogram", "The time to write and sync one commit.");
  for (size_t bound = 0; bound < Metrics::commit_bounds.size(); ++bound)
    out.sample(fmt::format("_bucket{{le=\"{}\"}}", Metrics::commit_bounds[bound]), metrics.commits_within[bound]);
  out.sample("_bucket{le=\"+Inf\"}", metrics.commits);
  out.sample("_sum", metrics.commit_seconds);
  out.sample("_count", metrics.commits);
  return std::move(out.text);
}

}  // namespace grinder
