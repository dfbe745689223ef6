#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <random>

#include "tests/simulation/auditor.hpp"
#include "tests/simulation/simulated_agent.hpp"

// The real service, scheduler, store and agent links, on a clock and a network that the test controls.
namespace grinder::sim {

// What the test program does. It may also kill its agent, through the world.
using Script = std::function<Behaviour(const std::string& agent, const Task& task)>;

// What happens to the next commit.
enum class Mishap : uint8_t { none, crash_before, crash_after, stored_but_reported_failed };

class World final : Clock, AgentTransport, Storage {
  std::shared_ptr<Disk> disk_;

 public:
  static constexpr Seconds lease = 5;

  // The disk must be empty.
  explicit World(uint64_t seed = 1, PoolOffers pools = {}, std::shared_ptr<Disk> disk = std::make_shared<Disk>());

  SimulatedAgent& add_agent(const std::string& name, int slots = 1, const Strings& labels = {},
                            const Strings& tools = {}, const Credential& credential = {});
  Submission prepare(const std::string& fields_json);
  GrindId submit(const std::string& fields_json);

  // Whatever it had not committed is lost with it.
  void kill_coordinator();
  void start_coordinator();
  void restart_coordinator();
  bool is_serving() const { return service_ != nullptr; }
  Service& service() { return *service_; }

  // Moves the clock on, and lets every party act once. True if the coordinator has stored all that it was told, and
  // lived to say so. Throws BrokenPromise.
  bool step();
  void run_for(Seconds duration);
  // Throws if that does not come to pass.
  void run_until(const std::function<bool()>& condition, const std::string& what);
  GrindFacts finish(GrindId id);

  GrindFacts facts(GrindId id) { return *disk_->reader.grind(id); }
  std::vector<RunRow> runs(GrindId id) { return disk_->reader.runs(id, {.limit = 1'000'000}); }
  AgentStatus status(const std::string& agent) const;
  Seconds time() const { return time_; }
  bool chance(double probability) { return probability >= 1 || between(0, 1) < probability; }
  double between(double low, double high) { return low + (high - low) * static_cast<double>(random() >> 11) * 0x1p-53; }

  std::mt19937_64 random;
  Script script = [](const std::string&, const Task&) { return Behaviour(); };
  Seconds step_length = 0.05;
  Seconds wall_at_start = 1.8e9;
  double delivery_chance = 1;  // Of each message in each step.
  double dialling_chance = 1;  // Of each agent without a connection, in each step.
  bool disk_full = false;
  Mishap mishap = Mishap::none;
  // Alters what is about to be stored, to show that the auditor notices.
  std::function<void(Changes&)> sabotage;
  // Reading every row after every commit is too slow for grinds of thousands of runs.
  bool audited = true;
  std::string* transcript = nullptr;  // Gets every message, with its time.
  Census census;
  Auditor auditor{*disk_, census};
  std::map<std::string, SimulatedAgent> agents;

 private:
  friend class SimulatedAgent;

  Now now() const override { return {time_, wall_at_start + time_}; }
  void send(ConnectionId id, std::string message) override;
  void close(ConnectionId id) override { closing_.push_back(id); }
  SavedState load() override { return disk_->storage.load(); }
  void commit(const Changes& changes) override;
  std::optional<EarlierSubmission> find_submission(const std::string& key) override {
    return disk_->storage.find_submission(key);
  }
  bool reserve_files(const FileOffer& offer) override { return disk_->storage.reserve_files(offer); }

  Connection& connect(SimulatedAgent& agent);
  bool carries(const Connection& connection) const { return !connection.silent && time_ >= connection.stalled_until; }
  Connection* served_connection(ConnectionId id);
  void serve(Connection& connection);
  void stop_serving(Connection& connection);
  void record(const std::string& message) const;
  void count_recoveries(const Changes& changes);
  bool flush();

  Seconds time_ = 0;
  PoolOffers pools_;
  std::unique_ptr<Service> service_;
  std::list<Connection> connections_;
  ConnectionId last_connection_ = 0;
  std::vector<ConnectionId> closing_;
};

}  // namespace grinder::sim
