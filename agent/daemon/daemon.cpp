#include "agent/daemon/daemon.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "agent/daemon/slot_pool.hpp"
#include "agent/link/link.hpp"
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
  Daemon(const Site& site, const std::string& private_key)
      : site_(site),
        is_private_(!private_key.empty()),
        spool_(site.work_directory + "/spool"),
        link_({site.machine, site.slots, random_hex(8), private_key, {}}, *this, spool_, clock_),
        pool_(site, mutex_, [this](const Task& task, RunResult result) {
          link_.finish(task, std::move(result));
          proceed();
        }) {}

  int run() {
    loop_.on_signals({SIGINT, SIGTERM, SIGHUP}, [this] { locked([this] { leave(); }); });
    if (is_private_) loop_.when_readable(STDIN_FILENO, [this] { locked([this] { leave(); }); });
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

  // Whatever has just happened, this is what follows from it.
  void proceed() {
    pool_.fill([this] { return link_.start_next(); });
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
      wire::connect_socket(loop_, site_.coordinator.address(), agent_endpoint, site_.coordinator.authorization(),
                           std::move(events));
    } catch (const std::runtime_error& error) {
      locked([&] { on_close(error.what(), 0); });
    }
  }

  void on_message(const std::string& text) {
    if (!socket_) return;
    try {
      const CoordinatorMessage message = parse_coordinator_message(text);
      if (const auto* refused = std::get_if<Refused>(&message)) return on_refused(*refused);
      if (std::holds_alternative<Welcome>(message)) on_welcome();
      link_.on_message(message);
    } catch (const BadInput& error) {
      refusal_ = std::string("its message cannot be read: ") + error.what();
      std::exchange(socket_, nullptr)->close();
    }
  }

  void on_welcome() {
    failures_in_a_row_ = 0;
    last_complaint_.clear();
    log::info(fmt::format("joined {} as {}, with {} and the labels {}", site_.coordinator.address().authority(),
                          site_.machine.name, count_of(site_.slots, "slot"), join(site_.machine.labels, " ")));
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
    if (status == 401 || status == 403)
      give_up(status == 401 ? "the coordinator refused the token"
                            : "the coordinator refused the token: an agent needs the one in agent.token");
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

  const Site& site_;
  bool is_private_;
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

int run_daemon(const Site& site, const std::string& private_key) {
  return Daemon(site, private_key).run();
}

}  // namespace grinder
