#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>

#include "schema/base/bytes.hpp"
#include "schema/base/clock.hpp"
#include "schema/model/messages.hpp"
#include "schema/wire/client.hpp"
#include "tests/bench/tool.hpp"

namespace grinder::bench {
namespace {

std::string report_of(GrindKey grind, const AssignedRun& run, Seconds seconds) {
  const char* ending = scramble(run.seed) % 1000 == 0
                           ? R"("outcome":"fail","exit_code":1,"signature":"0123456789abcdef","title":"exit 1")"
                           : R"("outcome":"pass","exit_code":0)";
  const int64_t microseconds = std::llround(seconds * 1e6);
  return fmt::format(R"({{"grind":{0},"run":{1},"serial":{2},"result":{{{3},"seconds":{4}.{5:06},)"
                     R"("cpu_seconds":{4}.{5:06},"slot_seconds":{4}.{5:06},"peak_bytes":1500000}}}})",
                     grind, run.run, run.serial, ending, microseconds / 1'000'000, microseconds % 1'000'000);
}

// Within a twentieth of the mean, so that the agents do not keep step.
Seconds duration_of(const AssignedRun& run, Seconds mean) {
  return mean * (0.95 + static_cast<double>(scramble(run.seed) / 1000 % 101) / 1000);
}

// It has one slot. A run of `sleep SECONDS` takes that long, and any other is answered at once.
class SimulatedAgent {
 public:
  SimulatedAgent(wire::EventLoop& loop, int64_t number)
      : loop_(loop),
        machine_{fmt::format("agent-{}", number),
                 {fmt::format("rack{}", number % 20), number % 2 == 0 ? "x86" : "s390x"}} {}

  wire::SocketEvents events() {
    const auto on_open = [this](std::shared_ptr<wire::Socket> socket) {
      socket_ = std::move(socket);
      socket_->send(encode(AgentMessage(Hello{machine_, 1, "session"})));
    };
    // The figures would be worthless with fewer agents than were asked for.
    const auto on_close = [this](const std::string& reason, int /*status*/) {
      throw std::runtime_error(machine_.name + " lost its connection: " + reason);
    };
    return {on_open, [this](const std::string& text) { on_message(parse_coordinator_message(text)); }, on_close,
            max_message_bytes};
  }

 private:
  void on_message(const CoordinatorMessage& message) {
    const auto* assign = std::get_if<Assign>(&message);
    if (assign == nullptr) return;
    const GrindKey grind = assign->budget.grind;
    if (!assign->spec.is_null() && assign->spec["command"].items()[0].text() == "sleep")
      sleeps_[grind] = std::stod(assign->spec["command"].items()[1].text());
    if (sleeps_.contains(grind)) {
      for (const AssignedRun& run : assign->runs) sleep_through(grind, run);
      return;
    }
    Strings items;
    items.reserve(assign->runs.size());
    for (const AssignedRun& run : assign->runs) items.push_back(report_of(grind, run, duration_of(run, 0.00105)));
    send(items);
  }

  void sleep_through(GrindKey grind, const AssignedRun& run) {
    const Seconds now = steady_now();
    const Seconds seconds = duration_of(run, sleeps_.at(grind));
    busy_until_ = std::max(busy_until_, now) + seconds;
    loop_.after(busy_until_ - now, [this, report = report_of(grind, run, seconds)] { send({report}); });
  }

  void send(const Strings& items) { socket_->send(encode_reports(sequence_ += std::ssize(items), items)); }

  wire::EventLoop& loop_;
  Machine machine_;
  std::map<GrindKey, Seconds> sleeps_;
  Seconds busy_until_ = 0;
  std::shared_ptr<wire::Socket> socket_;
  int64_t sequence_ = 0;
};

}  // namespace

void simulate_agents(const std::string& url, const std::string& token, int64_t agents) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  wire::EventLoop loop;
  std::deque<SimulatedAgent> fleet;
  for (int64_t number = 1; number <= agents; ++number) {
    wire::connect_socket(loop, wire::parse_base_url(url), agent_endpoint, {{"Authorization", "Bearer " + token}},
                         fleet.emplace_back(loop, number).events());
  }
  loop.run();
}

}  // namespace grinder::bench
