#include "coordinator/service/service.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "coordinator/search/strategies.hpp"
#include "schema/base/log.hpp"
#include "schema/model/duration.hpp"

namespace grinder {

Service::Service(Storage& storage, AgentTransport& transport, const Clock& clock, Seconds lease, PoolOffers pools)
    : storage_(storage),
      transport_(transport),
      clock_(clock),
      lease_(lease),
      pools_(std::move(pools)),
      scheduler_(std::make_unique<Scheduler>(storage.load(), make_strategy, lease, clock.now(), pools_)) {}

void Service::on_message(ConnectionId connection, AgentMessage message, const Credential& credential) {
  const auto known = agents_.find(connection);
  const auto* hello = std::get_if<Hello>(&message);
  if (known == agents_.end()) {
    return hello != nullptr ? on_hello(connection, *hello, credential)
                            : refuse(connection, "type: the first message must be hello", true);
  }
  if (!known->second) return;
  const AgentId agent = *known->second;
  if (hello != nullptr) return refuse(connection, "type: hello may be sent only once", true);
  if (auto* reports = std::get_if<Reports>(&message))
    return scheduler_->on_reports(agent, std::move(*reports), clock_.now());
  if (const auto* pause = std::get_if<Pause>(&message)) return scheduler_->on_pause(agent, *pause, clock_.now());
  if (const auto* output = std::get_if<Output>(&message)) return on_output(agent, *output);
  scheduler_->on_goodbye(agent, clock_.now());
}

void Service::on_hello(ConnectionId connection, const Hello& hello, const Credential& credential) {
  // It may be this same machine after a reboot, whose old connection will soon time out.
  if (const auto objection = scheduler_->objection_to(hello, credential)) return refuse(connection, *objection, false);
  const AgentId agent = agent_id(hello, credential);
  if (const auto old = connections_.find(agent); old != connections_.end()) {
    transport_.close(old->second);
    forget(old->second, "it connected again");
  }
  agents_[connection] = agent;
  connections_[agent] = connection;
  scheduler_->on_hello(hello, credential, clock_.now());
  log::info(fmt::format("{} joined with {}", hello.machine.name, count_of(hello.slots, "slot")));
}

void Service::refuse(ConnectionId connection, const std::string& reason, bool final) {
  log::warn("refused an agent: " + reason);
  transport_.send(connection, encode(CoordinatorMessage(Refused{reason, final})));
  transport_.close(connection);
  forget(connection, "the coordinator disconnected it: " + reason);
}

void Service::forget(ConnectionId connection, const std::string& reason) {
  const std::optional<AgentId> agent = std::exchange(agents_[connection], std::nullopt);
  if (!agent) return;
  connections_.erase(*agent);
  scheduler_->on_disconnect(*agent, reason, clock_.now());
  log::info(fmt::format("{} left", agent->starts_with('\t') ? "a local agent" : split(*agent, '\t')[0]));
}

void Service::on_close(ConnectionId connection, const std::string& reason) {
  forget(connection, reason);
  agents_.erase(connection);
}

std::optional<GrindId> Service::repeat_of(const NewGrind& grind) {
  const std::string& key = grind.idempotency_key;
  if (key.empty()) return std::nullopt;
  const auto uncommitted = uncommitted_submissions_.find(key);
  const auto earlier =
      uncommitted != uncommitted_submissions_.end() ? uncommitted->second : storage_.find_submission(key);
  if (!earlier) return std::nullopt;
  if (earlier->request_hash == grind.request_hash) return earlier->id;
  throw Conflict(fmt::format("this Idempotency-Key started grind {} with another request", earlier->id));
}

GrindId Service::submit(Submission submission) {
  if (const auto earlier = repeat_of(submission.grind)) return *earlier;
  const std::string key = submission.grind.idempotency_key;
  const std::string request_hash = submission.grind.request_hash;
  const GrindId id = scheduler_->submit(std::move(submission.grind), submission.key, submission.owner, clock_.now());
  if (!key.empty()) uncommitted_submissions_[key] = {id, request_hash};
  return id;
}

void Service::await_end(GrindId id, Seconds patience, std::function<void()> callback) {
  // Nothing tells it when a client has gone, so past this many the answer comes at once.
  constexpr size_t most_waiters = 20'000;
  waiters_.push_back({id, clock_.now().steady + (waiters_.size() < most_waiters ? patience : 0), std::move(callback)});
}

void Service::peek(const HeldRun& run, int64_t offset, std::function<void(const Output&)> callback) {
  constexpr Seconds patience = 5;
  if (!connections_.contains(run.agent)) return callback({});
  peekers_[++last_peek_] = {run.grind, run.agent, clock_.now().steady + patience, std::move(callback)};
  transport_.send(connections_.at(run.agent), encode(CoordinatorMessage(Peek{last_peek_, run.ticket, offset})));
}

void Service::on_output(const AgentId& agent, const Output& output) {
  const auto asked = peekers_.find(output.request);
  if (asked != peekers_.end() && asked->second.agent == agent) peekers_.extract(asked).mapped().callback(output);
}

void Service::watch_the_clock(Now now) {
  const Seconds jump = (now.wall - last_flush_.wall) - (now.steady - last_flush_.steady);
  last_flush_ = now;
  if (std::abs(jump) < 60) return;
  log::warn(fmt::format("the clock has jumped {} by {}. Leases and limits do not follow it; the times shown do",
                        jump > 0 ? "ahead" : "back", format_duration(std::abs(jump))));
}

void Service::flush() {
  const Now now = clock_.now();
  watch_the_clock(now);
  const Effects effects = scheduler_->advance(now);
  uncommitted_submissions_.clear();
  try {
    if (!effects.changes.empty()) {
      const Seconds began = clock_.now().steady;
      storage_.commit(effects.changes);
      metrics_.add_commit(effects.changes, clock_.now().steady - began);
    }
  } catch (const std::runtime_error& error) {
    const std::string reason = std::string("nothing can be stored: ") + error.what();
    ++metrics_.failed_commits;
    start_over(reason);
    // A commit that reports a failure may still have reached the disk.
    wake_event_listeners(effects);
    wake_waiters(now);
    throw Unavailable(reason);
  }
  for (const auto& [agent, message] : effects.messages) {
    if (const auto found = connections_.find(agent); found != connections_.end())
      transport_.send(found->second, encode(message));
  }
  for (const NewGrind& grind : effects.changes.new_grinds)
    log::info(fmt::format("grind {} accepted: {}", grind.id, grind.spec.name));
  for (const GrindId id : effects.ended) log::info(fmt::format("grind {} ended", id));
  wake_event_listeners(effects);
  wake_waiters(now);
}

void Service::start_over(const std::string& reason) {
  for (const auto& [agent, connection] : std::exchange(connections_, {})) {
    agents_[connection] = std::nullopt;
    transport_.send(connection, encode(CoordinatorMessage(Refused{reason, false})));
    transport_.close(connection);
  }
  scheduler_ = std::make_unique<Scheduler>(storage_.load(), make_strategy, lease_, clock_.now(), pools_);
}

void Service::wake_event_listeners(const Effects& effects) {
  const std::vector<UncountedAttempt>& attempts = effects.changes.attempts;
  if (effects.ended.empty() &&
      std::none_of(attempts.begin(), attempts.end(), std::mem_fn(&UncountedAttempt::is_late_failure)))
    return;
  for (const auto& listener : event_listeners_) listener();
}

void Service::close_inquiry(GrindId id) {
  open_inquiries_.erase(id);
  for (const auto& listener : event_listeners_) listener();
}

void Service::wake_waiters(Now now) {
  std::erase_if(peekers_, [&](const auto& entry) {
    const bool is_over = now.steady >= entry.second.deadline || !scheduler_->is_active(entry.second.grind);
    if (is_over) entry.second.callback({});
    return is_over;
  });
  for (Waiter& waiter : std::exchange(waiters_, {})) {
    if ((scheduler_->is_unfinished(waiter.grind) || open_inquiries_.contains(waiter.grind)) &&
        now.steady < waiter.deadline) {
      waiters_.push_back(std::move(waiter));
    } else {
      waiter.callback();
    }
  }
}

}  // namespace grinder
