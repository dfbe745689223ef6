#include "tests/simulation/world.hpp"

#include <algorithm>

namespace grinder::sim {
namespace {

// In memory if the machine allows it, since thousands of commits are synced.
std::string data_prefix() {
  return is_directory("/dev/shm") ? "/dev/shm/grinder-simulation-" : "/tmp/grinder-simulation-";
}

}  // namespace

SimulatedAgent::SimulatedAgent(World& world, Machine machine, int slots)
    : world_(world), machine_(std::move(machine)), slots_(slots) {
  start();
}

void SimulatedAgent::start() {
  const Hello identity{machine_, slots_, "session " + std::to_string(++sessions_), "", {}};
  link_ = std::make_unique<Link>(identity, static_cast<LinkHost&>(*this), static_cast<Spool&>(*this),
                                 static_cast<Clock&>(world_));
}

void SimulatedAgent::kill() {
  cut_connection();
  link_.reset();
  running_.clear();
}

void SimulatedAgent::cut_connection() {
  if (connection_ == 0) return;
  world_.service_->on_close(std::exchange(connection_, 0));
  link_->on_disconnected();
  to_coordinator_.clear();
  to_agent_.clear();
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

void SimulatedAgent::step() {
  if (!alive()) return;
  if (partitioned) cut_connection();
  if (connection_ == 0 && !partitioned) {
    connection_ = ++world_.last_connection_;
    link_->on_connected();
  }
  for (; !to_agent_.empty() && world_.chance(world_.delivery_chance); to_agent_.pop_front()) {
    link_->on_message(parse_coordinator_message(to_agent_.front()));
  }
  for (Running& run : std::exchange(running_, {})) {
    if (run.ends_at > world_.time_ + 1e-9) {
      running_.push_back(std::move(run));
      continue;
    }
    RunResult result = result_of(run.behaviour.outcome, "");
    result.seconds = result.slot_seconds = run.behaviour.seconds;
    world_.executed.insert({{run.task.grind->id, run.task.run.run}, {machine_.name, run.behaviour.outcome}});
    link_->finish(run.task, result);
  }
  while (std::ssize(running_) < slots_) {
    std::optional<Task> task = link_->start_next();
    if (!task) break;
    const Behaviour behaviour = world_.script(machine_.name, *task);
    if (!alive()) return;
    running_.push_back({std::move(*task), behaviour, world_.time_ + behaviour.seconds});
  }
  if (link_->next_deadline().value_or(1e18) <= world_.time_) link_->on_time();
  for (; !to_coordinator_.empty() && world_.chance(world_.delivery_chance); to_coordinator_.pop_front()) {
    world_.service_->on_message(connection_, parse_agent_message(to_coordinator_.front()));
  }
}

World::World(uint64_t seed) : random(seed), data_(data_prefix()), storage_(data_.path()), reader_(data_.path()) {
  restart_coordinator();
}

SimulatedAgent& World::add_agent(const std::string& name, int slots, const Strings& labels, const Strings& tools) {
  SimulatedAgent& agent = agents.try_emplace(name, *this, Machine{name, labels, {}, {}, tools}, slots).first->second;
  step();
  return agent;
}

GrindId World::submit(const std::string& fields_json) {
  Json fields = Json::parse(fields_json);
  fields.set("command", Strings{"test"}).set("seed", random() % 1000);
  const GrindId id = service_->submit({{.spec = parse_spec(fields)}, static_cast<GrindKey>(random() >> 12), ""});
  service_->flush();
  return id;
}

// Whatever the old one had not committed is lost with it.
void World::restart_coordinator() {
  for (auto& [name, agent] : agents) agent.cut_connection();
  service_ = std::make_unique<Service>(static_cast<Storage&>(*this), static_cast<AgentTransport&>(*this),
                                       static_cast<Clock&>(*this), lease);
}

SimulatedAgent* World::agent_on(ConnectionId connection) {
  for (auto& [name, agent] : agents) {
    if (agent.connection_ == connection) return &agent;
  }
  return nullptr;
}

void World::send(ConnectionId connection, std::string message) {
  if (SimulatedAgent* agent = agent_on(connection)) agent->to_agent_.push_back(std::move(message));
}

// The primary key of `runs` refuses a second row for a run, and here that must stop the test, not be retried.
void World::commit(const Changes& changes) {
  if (disk_full) throw std::runtime_error("the disk is full");
  try {
    storage_.commit(changes);
  } catch (const std::runtime_error& error) {
    throw std::logic_error(error.what());
  }
}

void World::flush() {
  try {
    service_->flush();
  } catch (const Unavailable&) {
    if (!disk_full) throw;
  }
  for (const ConnectionId connection : std::exchange(closing_, {})) {
    if (SimulatedAgent* agent = agent_on(connection)) agent->cut_connection();
  }
}

void World::step() {
  time_ += step_length;
  for (auto& [name, agent] : agents) agent.step();
  flush();
}

void World::run_for(Seconds duration) {
  for (const Seconds end = time_ + duration; time_ < end;) step();
}

GrindFacts World::finish(GrindId id) {
  for (int steps = 0; service_->scheduler().is_active(id); ++steps) {
    if (steps > 50'000)
      throw std::logic_error("grind " + std::to_string(id) + " does not end: " + facts(id).record.waiting);
    step();
  }
  return facts(id);
}

}  // namespace grinder::sim
