#include "coordinator/pools/pool.hpp"

#include <fmt/core.h>

#include "schema/base/log.hpp"

namespace grinder {
namespace {

// An engine's error may quote its input.
std::string without_token(std::string text, const std::string& token) {
  for (size_t at = text.find(token); at != std::string::npos; at = text.find(token, at + 1))
    text.replace(at, token.size(), "***");
  return text;
}

}  // namespace

Pool::Pool(PoolConfig config, std::string coordinator_id, PoolHost& host, Engine& engine, const Clock& clock)
    : config_(std::move(config)),
      coordinator_id_(std::move(coordinator_id)),
      host_(host),
      engine_(engine),
      clock_(clock) {}

void Pool::step() {
  renew_tokens();
  read_host();
  note_joined(memory_, view_.demand.joined, view_.now);
  if (next_round_ && (view_.now < std::max(*next_round_, listing_.retry_at) || !has_business(memory_, view_))) return;
  next_round_ = view_.now + config_.poll;
  if (!list_jobs()) return;

  read_host();
  PoolPlan plan = plan_pool(config_, std::move(memory_), view_);
  memory_ = std::move(plan.memory);
  live_jobs_ = plan.live_jobs;
  delay_ = plan.delay;
  remove(plan.remove);
  for (int64_t count = 0; count < plan.submit && submit_one(); ++count) ++live_jobs_;
}

// Also between commands, because a round with a slow engine can outlast a token.
void Pool::renew_tokens() {
  for (const std::string& instance : tokens_to_renew(host_.tokens(config_.name)))
    host_.renew_token(config_.name, instance, token_lifetime);
}

void Pool::read_host() {
  view_.tokens = host_.tokens(config_.name);
  view_.demand = host_.demand(config_.name);
  view_.now = clock_.now().steady;
}

bool Pool::list_jobs() {
  try {
    view_.jobs = engine_.list();
  } catch (const std::runtime_error& error) {
    listing_.fail(clock_.now().steady, error.what());
    return false;
  }
  listing_ = {};
  return true;
}

void Pool::remove(const std::vector<EngineJob>& jobs) {
  removal_problem_.clear();
  for (const EngineJob& job : jobs) {
    renew_tokens();
    try {
      engine_.remove(job);
    } catch (const std::runtime_error& error) {
      removal_problem_ = error.what();
      continue;
    }
    if (view_.tokens.contains(job.instance)) host_.drop_token(config_.name, job.instance);
  }
}

// After a failure the token stays, until a later list shows whether the job came to be.
bool Pool::submit_one() {
  renew_tokens();
  const std::string instance = new_instance_name(coordinator_id_, config_.name);
  const std::string token = host_.issue_token(config_.name, instance, token_lifetime);
  bool accepted = true;
  try {
    engine_.submit(instance, token);
    memory_.submitting = {};
  } catch (const std::runtime_error& error) {
    memory_.submitting.fail(clock_.now().steady, without_token(error.what(), token));
    accepted = false;
  }
  memory_.instances[instance].known_since = clock_.now().steady;
  return accepted;
}

std::string Pool::problem() const {
  for (const std::string* text :
       {&listing_.reason, &memory_.submitting.reason, &removal_problem_, &memory_.starting.reason, &delay_}) {
    if (!text->empty()) return shortened(printable(*text), 1000);
  }
  return "";
}

void Pool::report() {
  const PoolReport current{live_jobs_, problem()};
  if (current.jobs == reported_.jobs && current.problem == reported_.problem) return;
  if (!current.problem.empty() && current.problem != reported_.problem)
    log::warn(fmt::format("pool {}: {}", config_.name, current.problem));
  host_.report(config_.name, current);
  reported_ = current;
}

}  // namespace grinder
