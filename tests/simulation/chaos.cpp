#include "tests/simulation/chaos.hpp"

#include <algorithm>
#include <array>

namespace grinder::sim {
namespace {

constexpr int steps_of_trouble = 30;

constexpr std::array specs = {
    R"("runs": 14, "agent_wait": 12)",
    R"("runs": 5, "agent_wait": 4)",
    R"("runs": 3, "spread": "each", "agent_wait": 6)",
    R"("runs": 4, "agent_wait": 3, "max_parallel": 2, "variants": [{"name": "x"}])",
    R"("runs": 12, "stop": {"failures": 2}, "agent_wait": 8, "priority": 1)",
    R"("runs": 12, "stop": {"passes": 5}, "agent_wait": 8)",
    R"("runs": 8, "stop": {"seconds": 3}, "spread": "each", "agent_wait": 8, "parallel": 1)",
    R"("runs": 4, "agent_wait": 8, "parallel": 1, "variants": [{"name": "wide", "parallel": 3}])"};

class Chaos {
 public:
  explicit Chaos(World& world) : world_(world) {}

  void run() {
    set_the_scene();
    for (int step = 0; step < steps_of_trouble && !all_ended(); ++step) {
      trouble_the_coordinator();
      for (auto& [name, agent] : world_.agents) trouble(name, agent);
      step_with_a_client();
    }
    calm_down();
  }

 private:
  // A fault has this chance in each step of a seed in which it is enabled. Leaving most out of each seed keeps the
  // frequent ones from masking the rest: restarts renew leases, for one.
  struct Fault {
    std::string_view name;
    double chance;
  };

  Fault maybe(std::string_view name, double chance) { return {name, world_.chance(0.4) ? chance : 0}; }

  bool strikes(const Fault& fault) {
    if (fault.chance == 0 || !world_.chance(fault.chance)) return false;
    if (!fault.name.empty()) ++world_.census[fault.name];
    return true;
  }

  void set_the_scene() {
    world_.step_length = 0.5;
    const double failing = world_.chance(0.5) ? 0.3 : 0.04;
    const double slow = world_.chance(0.5) ? 0.25 : 0.03;
    world_.script = [this, failing, slow](const std::string& agent, const Task&) {
      if (broken_.contains(agent)) return Behaviour{Outcome::error, 0};
      return Behaviour{world_.chance(failing) ? Outcome::fail : Outcome::pass,
                       world_.chance(slow) ? world_.between(1, 7) : 0.05};
    };
    for (const char* name : {"a", "b", "c"}) {
      if (world_.agents.size() < 2 || world_.chance(0.5))
        world_.agents.try_emplace(name, world_, Machine{name}, 1 + static_cast<int>(world_.random() % 3), Credential());
    }
    world_.step();
    world_.delivery_chance = world_.chance(0.5) ? 1 : 0.7;
    world_.dialling_chance = 0.5;
    for (const std::string name : {"first", "second"}) {
      const char* fields = specs[world_.random() % specs.size()];
      Submission submission = world_.prepare(R"({"name": ")" + name + R"(", )" + fields + "}");
      submission.grind.idempotency_key = name;
      unanswered_.push_back(std::move(submission));
    }
  }

  bool all_ended() {
    return unanswered_.empty() && world_.is_serving() && !world_.service().scheduler().has_active_grinds();
  }

  // It sends each request until it hears an answer, and must get one grind for it.
  void step_with_a_client() {
    const bool asks = !unanswered_.empty() && world_.is_serving() && (accepted_ == 0 || world_.chance(0.5));
    const GrindId id = asks ? world_.service().submit(unanswered_.front()) : 0;
    const bool answered = world_.step();
    if (!asks) return;
    if (id != accepted_ + 1) throw BrokenPromise("a request that was sent again has started a second grind");
    if (!answered) {
      ++world_.census["submission sent again"];
      return;
    }
    ++accepted_;
    unanswered_.pop_front();
  }

  void trouble_the_coordinator() {
    if (strikes(clock_jump_)) world_.wall_at_start += world_.between(-2e5, 2e5);
    if (world_.disk_full ? world_.chance(0.3) : strikes(full_disk_)) world_.disk_full = !world_.disk_full;
    if (!world_.is_serving()) {
      if (world_.chance(0.5)) world_.start_coordinator();
      return;
    }
    if (strikes(mishap_)) world_.mishap = static_cast<Mishap>(1 + world_.random() % 3);
    if (world_.service().scheduler().is_active(1) && strikes(cancel_)) world_.service().cancel(1);
    if (strikes(coordinator_killed_)) world_.kill_coordinator();
  }

  void trouble(const std::string& name, SimulatedAgent& agent) {
    if (agent.partitioned && world_.chance(0.06)) agent.partitioned = false;
    if (!agent.alive()) {
      if (world_.chance(0.3)) agent.start();
      return;
    }
    if (agent.connection() != nullptr && !agent.connection()->silent) trouble_the_network(agent);
    trouble_the_machine(name, agent);
  }

  void trouble_the_network(SimulatedAgent& agent) {
    Connection& connection = *agent.connection();
    if (strikes(reset_)) {
      agent.cut_connection();
    } else if (strikes(silence_)) {
      agent.silence_connection(world_.between(0, 10), world_.between(0, 4));
    } else if (strikes(partition_)) {
      agent.silence_connection(world_.between(0, 3), world_.between(0, 3));
      agent.partitioned = true;
    } else if (strikes(delay_)) {
      connection.stalled_until = world_.time() + world_.between(1, 6);
      // What it sent on the old connection may then arrive after what it sends on the new one.
      if (world_.chance(0.5)) connection.agent_gives_up_at = world_.time() + world_.between(0, 3);
    } else if (strikes(freeze_)) {
      agent.frozen_until = world_.time() + world_.between(1, 14);
      connection.coordinator_gives_up_at = world_.time() + world_.between(1, 4);
    }
  }

  void trouble_the_machine(const std::string& name, SimulatedAgent& agent) {
    if (toggles(paused_, name, pause_)) {
      const Pause pause{world_.chance(0.7) ? Pause::Kind::busy : Pause::Kind::low_on_disk, "paused"};
      agent.set_pause(paused_.contains(name) ? pause : Pause());
    }
    if (world_.is_serving() && toggles(drained_, name, drain_))
      world_.service().set_draining(name, drained_.contains(name));
    if (toggles(broken_, name, breakage_)) ever_broken_.insert(name);
    if (strikes(agent_killed_)) {
      agent.kill();
    } else if (strikes(agent_stopped_)) {
      agent.stop();
    } else if (strikes(power_cut_)) {
      agent.silence_connection(0, world_.between(0, 4));
      agent.kill();
      if (world_.chance(0.6) && agent.damage_spool_tail()) ++world_.census["spool tail damaged"];
      if (world_.chance(0.6) && agent.restore_stale_spool()) ++world_.census["stale spool sent again"];
    }
  }

  bool toggles(std::set<std::string>& afflicted, const std::string& name, const Fault& fault) {
    if (!afflicted.contains(name)) return strikes(fault) && afflicted.insert(name).second;
    return world_.chance(0.08) && afflicted.erase(name) > 0;
  }

  void check_benches() {
    for (const AgentStatus& agent : world_.service().scheduler().agents()) {
      const bool is_benched = agent.reason.starts_with("errors");
      if ((is_benched || !agent.benched_in.empty()) && !ever_broken_.contains(agent.machine.name))
        throw BrokenPromise(agent.machine.name + " is benched, though it has had no error");
    }
  }

  static void revive(SimulatedAgent& agent) {
    agent.partitioned = false;
    if (!agent.alive()) agent.start();
  }

  // Grinds must end even if the agents that are dead, cut off, drained or broken now stay so.
  void calm_down() {
    world_.disk_full = false;
    world_.mishap = Mishap::none;
    world_.delivery_chance = world_.dialling_chance = 1;
    world_.step_length = 1;
    if (!world_.is_serving()) world_.start_coordinator();
    check_benches();
    for (auto& [name, agent] : world_.agents) {
      agent.set_pause({});
      if (world_.chance(0.3)) continue;
      revive(agent);
      broken_.erase(name);
      if (drained_.contains(name)) world_.service().set_draining(name, false);
    }
    while (!unanswered_.empty()) step_with_a_client();
    world_.run_until([this] { return all_ended(); }, "every grind to end");
    world_.run_until(
        [this] {
          for (auto& [name, agent] : world_.agents) revive(agent);
          return std::all_of(world_.agents.begin(), world_.agents.end(),
                             [](const auto& entry) { return entry.second.is_at_rest(); });
        },
        "every agent to deliver its results and forget its grinds");
    world_.auditor.check_end();
  }

  World& world_;
  std::list<Submission> unanswered_;
  GrindId accepted_ = 0;
  std::set<std::string> paused_;
  std::set<std::string> drained_;
  std::set<std::string> broken_;
  std::set<std::string> ever_broken_;

  Fault coordinator_killed_ = maybe("coordinator killed", 0.06);
  Fault mishap_ = maybe("", 0.12);  // The world counts these two when they hit a commit.
  Fault full_disk_ = maybe("", 0.04);
  Fault clock_jump_ = maybe("wall clock jumped", 0.06);
  Fault cancel_ = maybe("grind cancelled", 0.02);
  Fault reset_ = maybe("connection reset", 0.06);
  Fault silence_ = maybe("connection dropped silently", 0.05);
  Fault partition_ = maybe("agent partitioned", 0.04);
  Fault delay_ = maybe("connection delayed", 0.04);
  Fault freeze_ = maybe("agent frozen", 0.02);
  Fault agent_killed_ = maybe("agent killed", 0.05);
  Fault agent_stopped_ = maybe("agent stopped", 0.03);
  Fault power_cut_ = maybe("agent lost power", 0.04);
  Fault pause_ = maybe("agent busy or low on disk", 0.03);
  Fault drain_ = maybe("agent drained", 0.03);
  Fault breakage_ = maybe("agent broken", 0.06);
};

}  // namespace

void live_through_chaos(World& world) {
  Chaos(world).run();
}

}  // namespace grinder::sim
