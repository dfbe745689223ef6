#include "tests/simulation/world.hpp"

namespace grinder::sim {
namespace {

// Unwinds the service, which catches nothing of this type.
struct Crash {};

}  // namespace

World::World(uint64_t seed, PoolOffers pools, std::shared_ptr<Disk> disk)
    : disk_(std::move(disk)), random(seed), pools_(std::move(pools)) {
  start_coordinator();
}

SimulatedAgent& World::add_agent(const std::string& name, int slots, const Strings& labels, const Strings& tools,
                                 const Credential& credential) {
  SimulatedAgent& agent =
      agents.try_emplace(name, *this, Machine{name, labels, {}, {}, tools}, slots, credential).first->second;
  step();
  return agent;
}

Submission World::prepare(const std::string& fields_json) {
  Json fields = Json::parse(fields_json);
  fields.set("command", Strings{"test"}).set("seed", random() % 1000);
  return {{.spec = parse_spec(fields)}, static_cast<GrindKey>(random() >> 12), ""};
}

GrindId World::submit(const std::string& fields_json) {
  const GrindId id = service_->submit(prepare(fields_json));
  service_->flush();
  return id;
}

void World::kill_coordinator() {
  service_.reset();
  closing_.clear();
  for (Connection& connection : connections_) connection.served = false;
}

void World::start_coordinator() {
  service_ = std::make_unique<Service>(static_cast<Storage&>(*this), static_cast<AgentTransport&>(*this),
                                       static_cast<Clock&>(*this), lease, pools_);
}

void World::restart_coordinator() {
  kill_coordinator();
  for (auto& [name, agent] : agents) agent.cut_connection();
  start_coordinator();
}

Connection& World::connect(SimulatedAgent& agent) {
  return connections_.emplace_back(Connection{++last_connection_, &agent, true, agent.credential_});
}

Connection* World::served_connection(ConnectionId id) {
  for (Connection& connection : connections_) {
    if (connection.id == id && connection.served) return &connection;
  }
  return nullptr;
}

void World::stop_serving(Connection& connection) {
  if (std::exchange(connection.served, false)) service_->on_close(connection.id, "its connection was lost");
}

void World::serve(Connection& connection) {
  if (time_ >= connection.coordinator_gives_up_at) return stop_serving(connection);
  if (!connection.served || !carries(connection)) return;
  auto& inbox = connection.to_coordinator;
  for (; !inbox.empty() && chance(delivery_chance); inbox.pop_front()) {
    AgentMessage message = parse_agent_message(inbox.front());
    if (const auto* reports = std::get_if<Reports>(&message); reports != nullptr && audited) {
      for (const AttemptReport& report : reports->items) {
        if (!report.result || !is_counted(report.result->judgement.outcome)) continue;
        auditor.on_arrival(report.ticket);
        connection.unacknowledged.emplace_back(reports->sequence, report.ticket);
      }
    }
    service_->on_message(connection.id, std::move(message), connection.credential);
  }
  if (inbox.empty() && connection.agent == nullptr) stop_serving(connection);
}

void World::record(const std::string& message) const {
  if (transcript != nullptr) *transcript += std::to_string(time_) + " " + message + "\n";
}

void World::send(ConnectionId id, std::string message) {
  record(message);
  Connection* connection = served_connection(id);
  if (connection == nullptr) return;
  const CoordinatorMessage& parsed = connection->to_agent.emplace_back(parse_coordinator_message(message));
  if (const auto* refused = std::get_if<Refused>(&parsed); refused != nullptr && !disk_full)
    census["restarted agent turned away"] += refused->reason.starts_with("another agent") ? 1 : 0;
  const auto* ack = std::get_if<Ack>(&parsed);
  if (ack == nullptr) return;
  std::erase_if(connection->unacknowledged, [&](const auto& result) {
    if (result.first <= ack->sequence) auditor.check_acknowledged(result.second);
    return result.first <= ack->sequence;
  });
}

void World::count_recoveries(const Changes& changes) {
  for (const UncountedAttempt& attempt : changes.attempts) {
    if (attempt.kind == AttemptKind::lost) ++census["attempt given up as lost"];
    if (attempt.kind == AttemptKind::recovered) ++census["lost attempt recovered"];
    if (attempt.kind == AttemptKind::error) ++census["error tried again"];
  }
  for (const auto& [key, text] : changes.warnings) {
    if (key.second == "killer") ++census["run lost three times"];
    if (key.second.starts_with("absent")) ++census["absent agent's runs written off"];
    if (text.find("gets no more runs") != std::string::npos) ++census["agent benched in a grind"];
  }
}

void World::commit(const Changes& changes) {
  if (disk_full) {
    ++census["commit on a full disk"];
    throw std::runtime_error("the disk is full");
  }
  const Mishap fate = std::exchange(mishap, Mishap::none);
  if (fate == Mishap::crash_before) {
    ++census["crash before a commit"];
    throw Crash();
  }
  if (audited) auditor.on_write();
  std::optional<Changes> altered;
  if (sabotage) sabotage(altered.emplace(changes));
  try {
    disk_->storage.commit(altered ? *altered : changes);
  } catch (const std::runtime_error& error) {
    // The primary key of `runs` refuses a second row for a run, and here that must stop the test, not be retried.
    throw BrokenPromise(error.what());
  }
  ++census["commit"];
  count_recoveries(changes);
  if (fate == Mishap::crash_after) {
    ++census["crash between a commit and its effects"];
    throw Crash();
  }
  if (fate == Mishap::stored_but_reported_failed) {
    ++census["commit stored but reported as failed"];
    throw std::runtime_error("the sync failed");
  }
}

bool World::flush() {
  bool stored = false;
  try {
    service_->flush();
    stored = true;
  } catch (const Unavailable&) {
    // The service has gone back to what is on disk.
  } catch (const Crash&) {
    kill_coordinator();
  }
  for (const ConnectionId id : std::exchange(closing_, {})) {
    if (Connection* connection = served_connection(id)) stop_serving(*connection);
  }
  return stored;
}

bool World::step() {
  time_ += step_length;
  for (auto& [name, agent] : agents) agent.step();
  for (Connection& connection : connections_) serve(connection);
  const bool stored = is_serving() && flush();
  connections_.remove_if(
      [](const Connection& connection) { return !connection.served && connection.agent == nullptr; });
  auditor.check_step();
  return stored;
}

void World::run_for(Seconds duration) {
  for (const Seconds end = time_ + duration; time_ < end;) step();
}

void World::run_until(const std::function<bool()>& condition, const std::string& what) {
  for (const Seconds end = time_ + 2500; !condition(); step()) {
    if (time_ > end) throw BrokenPromise("gave up waiting for " + what);
  }
}

GrindFacts World::finish(GrindId id) {
  run_until([&] { return !service_->scheduler().is_active(id); }, "grind " + std::to_string(id) + " to end");
  return facts(id);
}

AgentStatus World::status(const std::string& agent) const {
  for (AgentStatus& known : service_->scheduler().agents()) {
    if (known.machine.name == agent) return std::move(known);
  }
  throw std::logic_error("there is no agent " + agent);
}

}  // namespace grinder::sim
