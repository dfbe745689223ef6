#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <random>

#include "agent/link/link.hpp"
#include "coordinator/service/service.hpp"
#include "coordinator/store/reader.hpp"
#include "coordinator/store/sqlite_storage.hpp"

// The real service, scheduler, store and agent links, on a clock and a network that the test controls.
namespace grinder::sim {

struct Behaviour {
  Outcome outcome = Outcome::pass;
  Seconds seconds = 0.05;
};

// What the test program does. It may also kill its agent, through the world.
using Script = std::function<Behaviour(const std::string& agent, const Task& task)>;

class World;

class SimulatedAgent final : LinkHost, Spool {
 public:
  SimulatedAgent(World& world, Machine machine, int slots);

  void start();
  // Like kill -9: only the spool is left.
  void kill();
  void cut_connection();
  void step();

  bool alive() const { return link_ != nullptr; }
  int running(std::optional<int64_t> grind = std::nullopt) const;

  bool partitioned = false;

 private:
  friend class World;

  struct Running {
    Task task;
    Behaviour behaviour;
    Seconds ends_at;
  };

  void send(std::string message) override { to_coordinator_.push_back(std::move(message)); }
  void kill_runs_of(GrindKey grind) override;
  void forget(GrindKey /*grind*/) override {}
  Strings load() override { return spooled_; }
  void append(const std::string& line) override { spooled_.push_back(line); }
  void replace(const Strings& lines) override { spooled_ = lines; }

  World& world_;
  Machine machine_;
  int slots_;
  int sessions_ = 0;
  std::unique_ptr<Link> link_;
  Strings spooled_;
  std::vector<Running> running_;
  ConnectionId connection_ = 0;
  std::deque<std::string> to_coordinator_;
  std::deque<std::string> to_agent_;
};

class World final : Clock, AgentTransport, Storage {
 public:
  static constexpr Seconds lease = 5;

  explicit World(uint64_t seed = 1);

  SimulatedAgent& add_agent(const std::string& name, int slots = 1, const Strings& labels = {},
                            const Strings& tools = {});
  GrindId submit(const std::string& fields_json);
  void cancel(GrindId id) { service_->cancel(id); }
  void restart_coordinator();

  // Moves the clock on, and lets every party act once. Throws if a promise is broken.
  void step();
  void run_for(Seconds duration);
  // Throws if it does not end.
  GrindFacts finish(GrindId id);

  GrindFacts facts(GrindId id) { return *reader_.grind(id); }
  std::vector<RunRow> runs(GrindId id) { return reader_.runs(id, {.limit = 1'000'000}); }
  Seconds time() const { return time_; }
  bool chance(double probability) { return static_cast<double>(random() % 1'000'000) < probability * 1e6; }

  std::mt19937_64 random;
  Script script = [](const std::string&, const Task&) { return Behaviour(); };
  Seconds step_length = 0.05;
  double delivery_chance = 1;  // Of each message in each step. They keep their order, as on TCP.
  bool disk_full = false;
  std::map<std::string, SimulatedAgent> agents;
  // Every attempt that ran to its end, by grind and run.
  std::multimap<std::pair<int64_t, RunNumber>, std::pair<std::string, Outcome>> executed;

 private:
  friend class SimulatedAgent;

  Now now() const override { return {time_, 1.8e9 + time_}; }
  void send(ConnectionId connection, std::string message) override;
  void close(ConnectionId connection) override { closing_.push_back(connection); }
  SavedState load() override { return storage_.load(); }
  void commit(const Changes& changes) override;
  std::optional<EarlierSubmission> find_submission(const std::string& key) override {
    return storage_.find_submission(key);
  }
  bool reserve_files(const FileOffer& offer) override { return storage_.reserve_files(offer); }

  SimulatedAgent* agent_on(ConnectionId connection);
  void flush();

  Seconds time_ = 0;
  TemporaryDirectory data_;
  SqliteStorage storage_;
  Reader reader_;
  std::unique_ptr<Service> service_;
  ConnectionId last_connection_ = 0;
  std::vector<ConnectionId> closing_;
};

}  // namespace grinder::sim
