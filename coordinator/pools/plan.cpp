#include "coordinator/pools/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "schema/model/duration.hpp"

namespace grinder {
namespace {

std::string with_detail(const std::string& text, const EngineJob& job) {
  return job.detail.empty() ? text : text + ": " + job.detail;
}

bool may_submit(const PoolMemory& memory, Seconds now) {
  return now >= memory.submitting.retry_at && now >= memory.starting.retry_at;
}

class Planner {
 public:
  Planner(const PoolConfig& pool, PoolMemory memory, const PoolView& view) : pool_(pool), view_(view) {
    plan_.memory = std::move(memory);
  }

  PoolPlan plan() && {
    auto& instances = plan_.memory.instances;
    std::erase_if(instances, [&](const auto& entry) { return !view_.tokens.contains(entry.first); });
    for (const auto& [name, left] : view_.tokens) {
      const auto [entry, is_new] = instances.try_emplace(name);
      if (!is_new) continue;
      entry->second.known_since = view_.now;
      entry->second.adopted = true;
    }
    note_joined(plan_.memory, view_.demand.joined, view_.now);

    std::set<std::string> listed;
    for (const EngineJob& job : view_.jobs) {
      listed.insert(job.instance);
      if (const auto found = instances.find(job.instance); found != instances.end()) {
        review(job, found->second);
      } else if (!has_ended(job.state)) {
        review_stray(job);
      }
    }
    for (auto& [name, instance] : instances) {
      if (!listed.contains(name)) review_unlisted(name, instance);
    }
    cancel_surplus();
    choose_submissions();
    return std::move(plan_);
  }

 private:
  void give_up(const EngineJob& job, InstanceMemory& instance) {
    instance.given_up = true;
    plan_.remove.push_back(job);
  }

  // With no token its agent can never join.
  void review_stray(const EngineJob& job) {
    ++places_taken_;
    if (job.state == JobState::ending) {
      ++plan_.live_jobs;
    } else {
      plan_.remove.push_back(job);
    }
  }

  void review_unlisted(const std::string& name, InstanceMemory& instance) {
    if (!instance.listed && !instance.given_up && view_.now - instance.known_since < submission_grace) {
      ++places_taken_;
      if (!view_.demand.joined.contains(name)) ++coming_;
      return;
    }
    if (instance.listed && !instance.given_up && !instance.joined_at && !instance.adopted)
      plan_.memory.starting.fail(view_.now, fmt::format("job {} vanished before its agent joined", name));
    give_up({name, "", JobState::taken_away, ""}, instance);
  }

  void review(const EngineJob& job, InstanceMemory& instance) {
    instance.listed = true;
    if (has_ended(job.state)) {
      if (!instance.given_up) judge_end(job, instance);
      give_up(job, instance);
      return;
    }
    ++places_taken_;
    const bool joined = view_.demand.joined.contains(job.instance);
    if (joined || job.state == JobState::queued || job.state == JobState::ending) {
      instance.absent_since.reset();
    } else if (!instance.absent_since) {
      instance.absent_since = view_.now;
    }
    if (instance.given_up) {
      give_up(job, instance);
    } else if (instance.absent_since && view_.now - *instance.absent_since >= pool_.start_timeout) {
      const std::string why = fmt::format("job {} brought no agent to {} in {}", job.id, pool_.server,
                                          format_duration(pool_.start_timeout));
      plan_.memory.starting.fail(view_.now, with_detail(why, job));
      give_up(job, instance);
    } else {
      ++plan_.live_jobs;
      // One that ends before it has joined is not replaced until it is known why.
      if (!joined && (job.state != JobState::ending || !instance.joined_at)) await(job, instance);
    }
  }

  void await(const EngineJob& job, const InstanceMemory& instance) {
    ++coming_;
    if (job.state == JobState::queued || job.state == JobState::starting) unstarted_.push_back(&job);
    if (plan_.delay.empty() && !job.detail.empty() && view_.now - instance.known_since >= quiet_wait)
      plan_.delay = with_detail(fmt::format("job {} waits", job.id), job);
  }

  void judge_end(const EngineJob& job, const InstanceMemory& instance) {
    Backoff& starting = plan_.memory.starting;
    if (instance.joined_at) {
      if (job.state == JobState::succeeded) starting = {};
      if (job.state == JobState::failed && view_.now - *instance.joined_at < proving_time + pool_.poll)
        starting.fail(view_.now, with_detail(fmt::format("job {} failed soon after its agent joined", job.id), job));
    } else if (job.state == JobState::failed || (!instance.adopted && view_.demand.more_agents > 0)) {
      starting.fail(view_.now, with_detail(fmt::format("job {} ended early", job.id), job));
    }
  }

  // A running agent is left to leave by itself, because it may be taking a run just now.
  void cancel_surplus() {
    PoolMemory& memory = plan_.memory;
    if (coming_ <= view_.demand.more_agents || unstarted_.empty()) {
      memory.surplus_since.reset();
      return;
    }
    if (!memory.surplus_since) memory.surplus_since = view_.now;
    if (view_.now - *memory.surplus_since < surplus_grace) return;
    const auto progress = [&](const EngineJob* job) {
      return std::pair(job->state, -memory.instances.at(job->instance).known_since);
    };
    std::stable_sort(unstarted_.begin(), unstarted_.end(),
                     [&](const EngineJob* one, const EngineJob* other) { return progress(one) < progress(other); });
    for (const EngineJob* job : unstarted_) {
      if (coming_ <= view_.demand.more_agents) break;
      give_up(*job, memory.instances.at(job->instance));
      --coming_;
      --plan_.live_jobs;
    }
    if (coming_ == 0) plan_.delay.clear();
  }

  void choose_submissions() {
    if (!may_submit(plan_.memory, view_.now)) return;
    // While agents cannot start, one job at a time finds out whether they can again.
    const int64_t wanted = plan_.memory.starting.reason.empty() ? view_.demand.more_agents
                                                                : std::min<int64_t>(view_.demand.more_agents, 1);
    plan_.submit =
        std::clamp<int64_t>(std::min(wanted - coming_, pool_.max_agents - places_taken_), 0, most_submissions_a_round);
  }

  const PoolConfig& pool_;
  const PoolView& view_;
  PoolPlan plan_;
  int64_t places_taken_ = 0;  // Of max_agents.
  int64_t coming_ = 0;        // Agents that are asked for, and not connected.
  std::vector<const EngineJob*> unstarted_;
};

}  // namespace

void Backoff::fail(Seconds now, std::string why) {
  reason = std::move(why);
  if (now < retry_at) return;
  retry_at = now + std::min(std::ldexp(5.0, std::min(failures, 10)), 300.0);
  ++failures;
}

PoolPlan plan_pool(const PoolConfig& pool, PoolMemory memory, const PoolView& view) {
  return Planner(pool, std::move(memory), view).plan();
}

void note_joined(PoolMemory& memory, const std::set<std::string>& joined, Seconds now) {
  for (auto& [name, instance] : memory.instances) {
    if (!joined.contains(name)) continue;
    if (!instance.joined_at) {
      instance.joined_at = now;
      memory.starting.reason.clear();
    } else if (memory.starting.reason.empty() && *instance.joined_at >= memory.starting.retry_at &&
               now - *instance.joined_at >= proving_time) {
      memory.starting = {};
    }
  }
}

bool has_business(const PoolMemory& memory, const PoolView& view) {
  const auto is_live = [](const EngineJob& job) { return !has_ended(job.state); };
  return !view.tokens.empty() || std::any_of(view.jobs.begin(), view.jobs.end(), is_live) ||
         (view.demand.more_agents > 0 && may_submit(memory, view.now));
}

Strings tokens_to_renew(const std::map<std::string, Seconds>& tokens) {
  Strings due;
  for (const auto& [instance, left] : tokens) {
    if (left < token_lifetime * 2 / 3) due.push_back(instance);
  }
  return due;
}

}  // namespace grinder
