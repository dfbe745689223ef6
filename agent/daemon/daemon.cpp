#include "agent/daemon/daemon.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "agent/daemon/conditions.hpp"
#include "agent/daemon/slot_pool.hpp"
#include "agent/link/link.hpp"
#include "agent/process/test_user.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/base/log.hpp"

namespace grinder {
namespace {

constexpr int exit_refused = 3;
// How long a stopping agent waits for its last reports to be acknowledged. After that they stay in the spool.
constexpr Seconds parting_time = 3;

// Joins the link to a real socket, clock and slots. One lock covers the link and the pool.
class Daemon final : LinkHost {
 public:
  Daemon(const AgentContext& agent, const AgentOptions& options, WorkDirectory& work_directory)
      : agent_(agent),
        options_(options),
        work_directory_(work_directory),
        is_private_(!options.private_key.empty()),
        conditions_(options.conditions, agent.work_directory),
        spool_(agent.work_directory + "/spool"),
        link_({agent.machine, agent.slots, random_hex(8), options.private_key, {}}, *this, spool_, clock_),
        pool_(agent, mutex_, [this](const Task& task, RunResult result) { on_result(task, std::move(result)); }) {}

  int run() {
    loop_.on_signals({SIGINT, SIGTERM, SIGHUP}, [this] { locked([this] { leave(); }); });
    if (is_private_) loop_.when_readable(STDIN_FILENO, [this] { locked([this] { leave(); }); });
    locked([] {});
    connect();
    loop_.run();
    return exit_code_;
  }

 private:
  void send(std::string message) override {
    if (socket_) socket_->send(std::move(message));
  }
  void kill_runs_of(GrindKey grind) override { pool_.interrupt(grind); }
  void forget(GrindKey grind) override { pool_.forget(grind); }

  void locked(const std::function<void()>& action) {
    const std::lock_guard lock(mutex_);
    action();
    proceed();
  }

  void on_result(const Task& task, RunResult result) {
    last_worked_ = steady_now();
    conditions_.look(last_worked_, is_failure(result.judgement.outcome));
    // A run that came to nothing may have met a directory that is gone.
    if (!is_counted(result.judgement.outcome)) next_mending_ = 0;
    result.disturbances |= conditions_.disturbances_since(last_worked_ - result.slot_seconds);
    link_.finish(task, std::move(result));
    proceed();
  }

  void mend_directory(Seconds now) {
    if (now < next_mending_) return;
    next_mending_ = now + WorkingConditions::interval;
    try {
      work_directory_.mend();
      spool_.mend();
    } catch (const BadInput& error) {
      give_up(error.what());
    } catch (const std::system_error& error) {
      // Its runs then end as errors, which bench it until the directory can be mended.
      if (std::exchange(last_complaint_, error.what()) != error.what()) log::error(error.what());
    }
  }

  // Whatever can be fetched or built again goes before the agent stops taking runs.
  void free_disk(Seconds now) {
    const FileRights rights(FileRights::tests);
    pool_.drop_candidates();
    pool_.drop_kept_setups();
    if (agent_.cache.clear()) conditions_.look(now, true);
  }

  void update_pause(Seconds now) {
    conditions_.look(now, false);
    if (conditions_.pause().kind == Pause::Kind::low_on_disk) free_disk(now);
    const bool is_retiring = options_.retire_after && now - started_ >= *options_.retire_after;
    const Pause pause = is_retiring ? Pause{Pause::Kind::retiring, "its time is nearly up"} : conditions_.pause();
    if (std::exchange(pause_, pause) != pause)
      log::info(pause.reason.empty() ? "taking runs again" : "taking no runs; " + pause.reason);
    link_.set_pause(pause);
  }

  // An agent from a pool takes its spool with it, so it stays a good while for the coordinator to take its results.
  bool has_nothing_left(Seconds now) const {
    constexpr Seconds patience_for_delivery = 600;
    const std::optional<Seconds> limit = pause_.kind == Pause::Kind::retiring ? 0 : options_.idle_exit;
    return limit && pool_.idle() &&
           now - last_worked_ >= *limit + (link_.all_acknowledged() ? 0 : patience_for_delivery);
  }

  // An idle agent with nothing to watch for sets no timer at all.
  void keep_watch() {
    const bool is_needed = !pool_.idle() || conditions_.is_watchful() || options_.idle_exit || options_.retire_after;
    if (!is_needed || std::exchange(watching_, true)) return;
    loop_.after(WorkingConditions::interval, [this] { locked([this] { watching_ = false; }); });
  }

  // Whatever has just happened, this is what follows from it.
  void proceed() {
    const Seconds now = steady_now();
    mend_directory(now);
    update_pause(now);
    pool_.fill([this] { return link_.start_next(); });
    if (has_nothing_left(now)) leave();
    keep_watch();
    if (leaving_ && pool_.idle() && !link_.welcomed()) loop_.stop();
    if (leaving_ && pool_.idle() && link_.all_acknowledged() && socket_) std::exchange(socket_, nullptr)->close();
    const std::optional<Seconds> deadline = link_.next_deadline();
    if (!deadline || (!alarms_.empty() && *alarms_.begin() <= *deadline)) return;
    alarms_.insert(*deadline);
    loop_.after(*deadline - steady_now(), [this, at = *deadline] {
      locked([&] {
        alarms_.erase(at);
        link_.on_time();
      });
    });
  }

  void leave() {
    if (std::exchange(leaving_, true)) return;
    log::info("stopping");
    link_.leave();
    pool_.interrupt(std::nullopt);
    loop_.after(parting_time, [this] { loop_.stop(); });
  }

  void connect() {
    wire::SocketEvents events{
        [this](const std::shared_ptr<wire::Socket>& socket) {
          locked([&] {
            socket_ = socket;
            link_.on_connected();
          });
        },
        [this](const std::string& text) { locked([&] { on_message(text); }); },
        [this](const std::string& reason, int status) { locked([&] { on_close(reason, status); }); },
        max_message_bytes};
    try {
      wire::connect_socket(loop_, agent_.coordinator.address(), agent_endpoint, agent_.coordinator.authorization(),
                           std::move(events));
    } catch (const std::runtime_error& error) {
      locked([&] { on_close(error.what(), 0); });
    }
  }

  void on_message(const std::string& text) {
    if (!socket_) return;
    // The directory may have been cleaned while the agent was idle, a moment ago.
    if (pool_.idle()) next_mending_ = 0;
    try {
      const CoordinatorMessage message = parse_coordinator_message(text);
      if (const auto* refused = std::get_if<Refused>(&message)) return on_refused(*refused);
      if (std::holds_alternative<Welcome>(message)) on_welcome();
      if (const auto* peek = std::get_if<Peek>(&message)) send(encode(AgentMessage(pool_.peek(*peek))));
      link_.on_message(message);
    } catch (const BadInput& error) {
      refusal_ = std::string("its message cannot be read: ") + error.what();
      std::exchange(socket_, nullptr)->close();
    }
  }

  void on_welcome() {
    failures_in_a_row_ = 0;
    last_complaint_.clear();
    log::info(fmt::format("joined {} as {}, with {} and the labels {}", agent_.coordinator.address().authority(),
                          agent_.machine.name, count_of(agent_.slots, "slot"), join(agent_.machine.labels, " ")));
    if (is_private_ && !std::exchange(announced_, true)) write_all(STDOUT_FILENO, "joined\n");
  }

  void on_refused(const Refused& refused) {
    refusal_ = refused.reason;
    if (refused.final) give_up("the coordinator refused this agent: " + refused.reason);
  }

  void give_up(const std::string& reason) {
    log::error(reason);
    exit_code_ = exit_refused;
    leave();
  }

  void on_close(const std::string& reason, int status) {
    socket_.reset();
    link_.on_disconnected();
    if (status == 401) give_up("the coordinator refused the token");
    if (status == 403)
      give_up("the coordinator refused the token: an agent needs one with the role agent, as in agent.token");
    if (status == 421) give_up("the coordinator does not answer to this host name; add it to its `hosts`");
    if (leaving_) return;
    const std::string complaint = !refusal_.empty() ? std::exchange(refusal_, "")
                                  : status != 0     ? fmt::format("HTTP {}", status)
                                                    : reason;
    if (std::exchange(last_complaint_, complaint) != complaint)
      log::warn("no connection to the coordinator: " + complaint + "; trying again");
    // The random part keeps a whole farm from coming back in the same instant.
    const Seconds ceiling = std::min(is_private_ ? 0.2 : 5.0, 0.05 * (1 << std::min(++failures_in_a_row_, 10)));
    loop_.after(ceiling * static_cast<double>(500 + random_bits() % 500) / 1000, [this] { connect(); });
  }

  const AgentContext& agent_;
  const AgentOptions& options_;
  WorkDirectory& work_directory_;
  bool is_private_;
  WorkingConditions conditions_;
  Pause pause_;
  Seconds started_ = steady_now();
  Seconds last_worked_ = started_;
  Seconds next_mending_ = 0;
  bool watching_ = false;
  SystemClock clock_;
  wire::EventLoop loop_;
  std::mutex mutex_;
  std::shared_ptr<wire::Socket> socket_;
  std::set<Seconds> alarms_;
  std::string refusal_;
  std::string last_complaint_;
  int failures_in_a_row_ = 0;
  int exit_code_ = 0;
  bool announced_ = false;
  bool leaving_ = false;
  SpoolFile spool_;
  Link link_;
  SlotPool pool_;  // Last, so that its threads end first.
};

}  // namespace

int run_daemon(const AgentContext& agent, const AgentOptions& options, WorkDirectory& work_directory) {
  return Daemon(agent, options, work_directory).run();
}

}  // namespace grinder
