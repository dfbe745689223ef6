#include "coordinator/service/service.hpp"

#include <fmt/core.h>

#include "coordinator/search/strategies.hpp"
#include "schema/base/log.hpp"

namespace grinder {

Service::Service(Storage& storage, AgentTransport& transport, const Clock& clock, Seconds lease)
    : storage_(storage),
      transport_(transport),
      clock_(clock),
      lease_(lease),
      scheduler_(std::make_unique<Scheduler>(storage.load(), make_strategy, lease, clock.now())) {}

void Service::on_message(ConnectionId connection, AgentMessage message) {
  const auto known = agents_.find(connection);
  const auto* hello = std::get_if<Hello>(&message);
  if (known == agents_.end()) {
    return hello != nullptr ? on_hello(connection, *hello)
                            : refuse(connection, "type: the first message must be hello", true);
  }
  if (!known->second) return;
  const AgentId agent = *known->second;
  if (hello != nullptr) return refuse(connection, "type: hello may be sent only once", true);
  if (auto* reports = std::get_if<Reports>(&message))
    return scheduler_->on_reports(agent, std::move(*reports), clock_.now());
  scheduler_->on_goodbye(agent, clock_.now());
}

void Service::on_hello(ConnectionId connection, const Hello& hello) {
  // It may be this same machine after a reboot, whose old connection will soon time out.
  if (const auto objection = scheduler_->objection_to(hello)) return refuse(connection, *objection, false);
  const AgentId agent = agent_id(hello);
  if (const auto old = connections_.find(agent); old != connections_.end()) {
    transport_.close(old->second);
    forget(old->second);
  }
  agents_[connection] = agent;
  connections_[agent] = connection;
  scheduler_->on_hello(hello, clock_.now());
  log::info(fmt::format("{} joined with {}", hello.machine.name, count_of(hello.slots, "slot")));
}

void Service::refuse(ConnectionId connection, const std::string& reason, bool final) {
  log::warn("refused an agent: " + reason);
  transport_.send(connection, encode(CoordinatorMessage(Refused{reason, final})));
  transport_.close(connection);
  forget(connection);
}

void Service::forget(ConnectionId connection) {
  const std::optional<AgentId> agent = std::exchange(agents_[connection], std::nullopt);
  if (!agent) return;
  connections_.erase(*agent);
  scheduler_->on_disconnect(*agent, clock_.now());
  log::info(fmt::format("{} left", agent->starts_with('\t') ? "a local agent" : *agent));
}

void Service::on_close(ConnectionId connection) {
  forget(connection);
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
  waiters_.push_back({id, clock_.now().steady + patience, std::move(callback)});
}

void Service::flush() {
  const Now now = clock_.now();
  const Effects effects = scheduler_->advance(now);
  uncommitted_submissions_.clear();
  try {
    if (!effects.changes.empty()) storage_.commit(effects.changes);
  } catch (const std::runtime_error& error) {
    start_over();
    wake_waiters(now);
    throw Unavailable(std::string("nothing can be stored: ") + error.what());
  }
  for (const auto& [agent, message] : effects.messages) {
    if (const auto found = connections_.find(agent); found != connections_.end())
      transport_.send(found->second, encode(message));
  }
  for (const NewGrind& grind : effects.changes.new_grinds)
    log::info(fmt::format("grind {} accepted: {}", grind.id, grind.spec.name));
  for (const GrindId id : effects.ended) log::info(fmt::format("grind {} ended", id));
  wake_waiters(now);
}

void Service::start_over() {
  for (const auto& [agent, connection] : std::exchange(connections_, {})) {
    agents_[connection] = std::nullopt;
    transport_.close(connection);
  }
  scheduler_ = std::make_unique<Scheduler>(storage_.load(), make_strategy, lease_, clock_.now());
}

void Service::wake_waiters(Now now) {
  for (Waiter& waiter : std::exchange(waiters_, {})) {
    if (scheduler_->is_active(waiter.grind) && now.steady < waiter.deadline) {
      waiters_.push_back(std::move(waiter));
    } else {
      waiter.callback();
    }
  }
}

}  // namespace grinder
