#include "tests/simulation/simulated_agent.hpp"

#include <algorithm>

#include "schema/base/error.hpp"
#include "tests/simulation/world.hpp"

namespace grinder::sim {
namespace {

constexpr Seconds parting_time = 3;

std::optional<Ticket> result_in(const std::string& line) {
  try {
    const AttemptReport report = parse_report(Field(Json::parse(line)));
    return report.result ? std::optional(report.ticket) : std::nullopt;
  } catch (const BadInput&) {
    return std::nullopt;
  }
}

}  // namespace

SimulatedAgent::SimulatedAgent(World& world, Machine machine, int slots, Credential credential)
    : world_(world),
      machine_(std::move(machine)),
      machine_id_(id_of(machine_)),
      slots_(slots),
      credential_(std::move(credential)) {
  start();
}

void SimulatedAgent::start() {
  const Hello identity{machine_, slots_, "session " + std::to_string(++sessions_), "", {}, pause_};
  link_ = std::make_unique<Link>(identity, static_cast<LinkHost&>(*this), static_cast<Spool&>(*this),
                                 static_cast<Clock&>(world_));
}

void SimulatedAgent::stop() {
  if (exits_by_) return;
  exits_by_ = world_.time() + parting_time;
  link_->leave();
  for (const GrindKey grind : workspaces_) kill_runs_of(grind);
}

void SimulatedAgent::kill() {
  hang_up();
  link_.reset();
  exits_by_.reset();
  frozen_until = 0;
  running_.clear();
  workspaces_.clear();
}

bool SimulatedAgent::damage_spool_tail() {
  if (spooled_.empty()) return false;
  const size_t intact = world_.random() % spooled_.size();
  for (size_t line = intact; line < spooled_.size(); ++line) {
    if (const auto ticket = result_in(spooled_[line])) world_.auditor.on_destroyed(*ticket);
  }
  spooled_.resize(intact + 1);
  std::string& last = spooled_.back();
  if (!last.empty()) last.resize(world_.random() % last.size());
  if (world_.chance(0.5)) last.append(8, '\0');
  return true;
}

bool SimulatedAgent::restore_stale_spool() {
  spooled_.insert(spooled_.begin(), last_removed_.begin(), last_removed_.end());
  return !std::exchange(last_removed_, {}).empty();
}

void SimulatedAgent::replace(const Strings& lines) {
  if (!spooled_.empty()) last_removed_ = std::move(spooled_);
  spooled_ = lines;
}

void SimulatedAgent::hang_up() {
  if (connection_ == nullptr) return;
  std::exchange(connection_, nullptr)->agent = nullptr;
  link_->on_disconnected();
}

void SimulatedAgent::cut_connection() {
  if (connection_ == nullptr) return;
  world_.stop_serving(*connection_);
  hang_up();
}

void SimulatedAgent::silence_connection(Seconds agent_patience, Seconds coordinator_patience) {
  if (connection_ == nullptr || std::exchange(connection_->silent, true)) return;
  connection_->agent_gives_up_at = world_.time() + agent_patience;
  connection_->coordinator_gives_up_at = world_.time() + coordinator_patience;
}

void SimulatedAgent::set_pause(const Pause& pause) {
  pause_ = pause;
  if (alive()) link_->set_pause(pause);
}

void SimulatedAgent::send(std::string message) {
  world_.record(message);
  if (connection_ != nullptr && connection_->served && !connection_->silent)
    connection_->to_coordinator.push_back(std::move(message));
}

void SimulatedAgent::kill_runs_of(GrindKey grind) {
  for (Running& run : running_) {
    if (run.task.grind->key == grind) run = {run.task, {Outcome::cancelled, 0}, 0};
  }
}

int SimulatedAgent::running(std::optional<int64_t> grind) const {
  return static_cast<int>(std::count_if(running_.begin(), running_.end(),
                                        [&](const Running& run) { return !grind || run.task.grind->id == *grind; }));
}

void SimulatedAgent::listen() {
  if (connection_ != nullptr && partitioned && !connection_->silent) cut_connection();
  if (connection_ != nullptr && world_.time() >= connection_->agent_gives_up_at) hang_up();
  if (connection_ == nullptr && !partitioned && !exits_by_ && world_.is_serving() &&
      world_.chance(world_.dialling_chance)) {
    connection_ = &world_.connect(*this);
    link_->on_connected();
  }
  if (connection_ == nullptr || !world_.carries(*connection_)) return;
  auto& inbox = connection_->to_agent;
  for (; !inbox.empty() && world_.chance(world_.delivery_chance); inbox.pop_front()) link_->on_message(inbox.front());
  if (inbox.empty() && !connection_->served) hang_up();
}

void SimulatedAgent::finish_runs() {
  for (auto run = running_.begin(); run != running_.end();) {
    if (run->ends_at > world_.time() + 1e-9) {
      ++run;
      continue;
    }
    const Outcome outcome = run->behaviour.outcome;
    RunResult result = result_of(outcome, outcome == Outcome::error ? "it cannot start" : "");
    result.seconds = result.slot_seconds = run->behaviour.seconds;
    world_.auditor.on_finish(run->task.ticket(), outcome);
    link_->finish(run->task, std::move(result));
    run = running_.erase(run);
  }
}

void SimulatedAgent::start_runs() {
  while (std::ssize(running_) < slots_) {
    std::optional<Task> task = link_->start_next();
    if (!task) return;
    world_.auditor.on_start(task->ticket(), machine_id_);
    const Behaviour behaviour = world_.script(machine_.name, *task);
    if (!alive()) return;
    workspaces_.insert(task->grind->key);
    running_.push_back({std::move(*task), behaviour, world_.time() + behaviour.seconds});
  }
}

void SimulatedAgent::step() {
  if (!alive() || world_.time() < frozen_until) return;
  listen();
  finish_runs();
  start_runs();
  if (!alive()) return;
  if (link_->next_deadline().value_or(Connection::never) <= world_.time()) link_->on_time();
  if (exits_by_ && (!link_->welcomed() || link_->all_acknowledged() || world_.time() >= *exits_by_)) kill();
}

}  // namespace grinder::sim
