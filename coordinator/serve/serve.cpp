#include "coordinator/serve/serve.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "coordinator/api/api.hpp"
#include "coordinator/fetch/http_client.hpp"
#include "coordinator/serve/data_lock.hpp"
#include "coordinator/store/sqlite_storage.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/base/log.hpp"
#include "schema/base/startup.hpp"

namespace grinder {
namespace {

using Flag = DataLock::Flag;

// Long enough for the next command of a script to find it still there.
constexpr Seconds idle_time = 1.5;

std::string token_at(const std::string& path) {
  if (!path_exists(path)) replace_file(path, random_hex(32) + "\n");
  return read_token(path);
}

// False if a temporary coordinator is not needed after all.
bool take_ownership(DataLock& lock, const ServeConfig& config) {
  if (config.temporary) return !lock.is_held_by_another(Flag::served) && lock.try_take(Flag::owner);
  const Seconds deadline = steady_now() + 30;
  for (const Flag flag : {Flag::served, Flag::owner}) {
    while (!lock.try_take(flag)) {
      if (flag == Flag::served || steady_now() > deadline)
        throw BadInput("--data", "another coordinator is serving " + config.data);
      sleep_for(0.01);
    }
  }
  return true;
}

// Each agent holds a descriptor, and the usual soft limit is about a thousand.
void allow_many_connections() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

class Coordinator {
 public:
  Coordinator(const ServeConfig& config, DataLock& lock)
      : config_(config),
        lock_(lock),
        authenticator_(token_at(config.data + "/admin.token"), token_at(config.data + "/agent.token")),
        storage_(config.data),
        readers_(config.data),
        blobs_(config.data),
        pinner_(config.data, blobs_, config.fetch_hosts),
        service_(storage_, sockets_, clock_, config.lease) {}

  ~Coordinator() {
    state_.stop();
    workers_.stop();
    slow_workers_.stop();
    sockets_.release_all();
  }

  void run(const wire::Address& wanted) {
    wire::Address address =
        wire::listen(loop_, workers_, wanted,
                     {[this](const wire::Request& head) { return admit(api_, head); },
                      [](const std::string& reason) { return problem(400, "malformed request: " + reason); }});
    if (!is_loopback(address.host))
      log::warn("listening beyond loopback without TLS: tokens cross the network in the clear");
    if (address.host == "0.0.0.0") address.host = "127.0.0.1";
    if (address.host == "::") address.host = "::1";
    loop_.on_signals({SIGINT, SIGTERM}, [this] { loop_.stop(); });
    const std::string url = "http://" + address.authority();
    replace_file(config_.data + "/url", url + "\n", 0644);
    lock_.try_take(Flag::ready);
    log::info(fmt::format("serving {} at {}; sign in with the token in admin.token there", config_.data, url));
    if (config_.temporary) watch_for_idleness(steady_now());
    loop_.run();
    unlink((config_.data + "/url").c_str());
  }

 private:
  void watch_for_idleness(Seconds last_used) {
    if (lock_.is_held_by_another(Flag::served)) return loop_.stop();
    if (lock_.is_held_by_another(Flag::in_use)) last_used = steady_now();
    if (steady_now() - last_used >= idle_time && lock_.try_take(Flag::in_use)) {
      // No local command is alive, so nothing will ever run their grinds.
      state_.post([](Service& service) { service.cancel_local_grinds(); });
      return loop_.stop();
    }
    loop_.after(0.1, [this, last_used] { watch_for_idleness(last_used); });
  }

  const ServeConfig& config_;
  DataLock& lock_;
  SystemClock clock_;
  Authenticator authenticator_;
  SqliteStorage storage_;
  ReaderPool readers_;
  BlobStore blobs_;
  Pinner pinner_;
  // What follows holds sockets and timers, and so must go before the loop.
  wire::EventLoop loop_;
  wire::Workers workers_{4};
  wire::Workers slow_workers_{8};
  AgentSockets sockets_;
  Service service_;
  StateThread state_{service_};
  Api api_{authenticator_, state_, sockets_, readers_, blobs_, pinner_, workers_, slow_workers_, {}};
};

}  // namespace

void serve(const ServeConfig& config) {
  const wire::Address address = wire::parse_listen_address(config.listen);
  log::start(false);
  std::signal(SIGPIPE, SIG_IGN);
  allow_many_connections();
  DataLock lock(config.data);
  if (!take_ownership(lock, config)) return;
  unlink((config.data + "/url").c_str());
  Coordinator(config, lock).run(address);
}

}  // namespace grinder
