#include <fmt/core.h>
#include <sys/resource.h>

#include <deque>

#include "schema/base/bytes.hpp"
#include "schema/model/messages.hpp"
#include "schema/wire/client.hpp"
#include "tests/bench/tool.hpp"

namespace grinder::bench {
namespace {

class SimulatedAgent {
 public:
  explicit SimulatedAgent(int64_t number)
      : machine_{fmt::format("agent-{}", number),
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
    Strings items;
    items.reserve(assign->runs.size());
    for (const AssignedRun& run : assign->runs) {
      const uint64_t noise = scramble(run.seed);
      const char* ending = noise % 1000 == 0
                               ? R"("outcome":"fail","exit_code":1,"signature":"0123456789abcdef","title":"exit 1")"
                               : R"("outcome":"pass","exit_code":0)";
      items.push_back(fmt::format(
          R"({{"grind":{0},"run":{1},"serial":{2},"result":{{{3},"seconds":0.001{4:03},"cpu_seconds":0.001{4:03},)"
          R"("slot_seconds":0.001{4:03},"peak_bytes":1500000}}}})",
          assign->budget.grind, run.run, run.serial, ending, noise / 1000 % 100));
    }
    socket_->send(encode_reports(sequence_ += std::ssize(items), items));
  }

  Machine machine_;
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
                         fleet.emplace_back(number).events());
  }
  loop.run();
}

}  // namespace grinder::bench
