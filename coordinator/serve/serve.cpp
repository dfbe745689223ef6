#include "coordinator/serve/serve.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <future>

#include "coordinator/api/api.hpp"
#include "coordinator/application/builds.hpp"
#include "coordinator/application/hunts.hpp"
#include "coordinator/application/triages.hpp"
#include "coordinator/io/http_client.hpp"
#include "coordinator/io/subprocess.hpp"
#include "coordinator/pools/pool_manager.hpp"
#include "coordinator/serve/data_lock.hpp"
#include "coordinator/serve/disk_reserve.hpp"
#include "coordinator/serve/flake_watch.hpp"
#include "coordinator/serve/janitor.hpp"
#include "coordinator/serve/pool_bridge.hpp"
#include "coordinator/serve/webhooks.hpp"
#include "coordinator/store/backup.hpp"
#include "coordinator/store/sqlite_storage.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/base/log.hpp"
#include "schema/base/startup.hpp"
#include "schema/model/label_forms.hpp"

namespace grinder {
namespace {

using Flag = DataLock::Flag;

// Long enough for the next command of a script to find it still there.
constexpr Seconds idle_time = 1.5;

std::string token_at(const std::string& path) {
  if (!path_exists(path)) replace_file(path, random_hex(32) + "\n");
  return read_token(path);
}

// Where cores are short, these give way to storing results. Threads inherit the niceness of the one that starts them.
std::unique_ptr<wire::Workers> yielding_workers(size_t threads) {
  const auto start = [threads] {
    [[maybe_unused]] const int niceness = nice(10);
    return std::make_unique<wire::Workers>(threads);
  };
  return std::async(std::launch::async, start).get();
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

// The two tokens whose secrets lie in the data directory. Replacing a file replaces its token, even a revoked one.
void register_file_token(Catalog& catalog, const std::string& name, Role role, const std::string& secret) {
  const std::string hash = sha256_hex(secret);
  for (const Token& known : catalog.tokens()) {
    if (known.hash == hash && known.role != role)
      throw BadInput(name + ".token", "it holds the token named " + known.name + ", which has another role");
    if (known.hash == hash && known.name == name) return;
  }
  catalog.save({.name = name, .hash = hash, .role = role, .created_at = wall_now()});
}

ApiSettings api_settings(const ServeConfig& config, const wire::Address& address) {
  ApiSettings settings{config.data,
                       config.anonymous_read,
                       {"localhost", lower_case(own_host_name()), lower_case(address.host)},
                       config.platforms};
  for (const std::string& host : config.hosts)
    settings.hosts.push_back(wire::host_of(host.find("://") == std::string::npos ? "http://" + host : host));
  if (!config.public_url.empty()) settings.hosts.push_back(wire::host_of(config.public_url));
  for (const PoolConfig& pool : config.pools) {
    settings.pools[pool.name] = {pool.engine, pool.max_agents};
    settings.hosts.push_back(wire::host_of(pool.server));
  }
  return settings;
}

PoolOffers offers_of(const std::vector<PoolConfig>& pools) {
  PoolOffers offers;
  for (const PoolConfig& pool : pools)
    offers[pool.name] = {{.labels = pool.labels, .aliases = short_forms(pool.labels)}, pool.slots};
  return offers;
}

// Checks what can be checked before the data directory is touched.
wire::Address address_to_listen_on(const ServeConfig& config) {
  wire::Address address = wire::parse_listen_address(config.listen);
  if (config.tls_cert.empty() != config.tls_key.empty()) throw BadInput("", "TLS needs both --tls-cert and --tls-key");
  if (!config.tls_cert.empty()) address.tls = wire::tls_for_server(config.tls_cert, config.tls_key);
  if (!address.tls && !is_loopback(address.host) && !config.allow_plain_http) {
    throw BadInput("--listen",
                   "beyond loopback, tokens would cross the network in the clear. Give --tls-cert and --tls-key, or "
                   "--allow-plain-http");
  }
  return address;
}

std::string url_of(wire::Address address) {
  if (address.host == "0.0.0.0") address.host = "127.0.0.1";
  if (address.host == "::") address.host = "::1";
  return (address.tls ? "https://" : "http://") + address.authority();
}

// An address that people on other machines can open too.
std::string url_for_links(const ServeConfig& config, wire::Address address) {
  if (!config.public_url.empty()) return config.public_url;
  if (!config.hosts.empty()) {
    if (config.hosts[0].find("://") != std::string::npos)
      return config.hosts[0].substr(0, config.hosts[0].find_last_not_of('/') + 1);
    if (!is_loopback(address.host)) address.host = wire::host_of("http://" + config.hosts[0]);
  } else if (address.host == "0.0.0.0" || address.host == "::") {
    address.host = own_host_name();
  }
  return url_of(address);
}

void remove_addresses(const std::string& data_directory) {
  for (const char* name : {"/url", "/local.url"}) unlink((data_directory + name).c_str());
}

class Coordinator {
 public:
  Coordinator(const ServeConfig& config, const wire::Address& address, DataLock& lock)
      : config_(config),
        address_(address),
        lock_(lock),
        storage_(config.data),
        admin_token_(token_at(config.data + "/admin.token")),
        agent_token_(token_at(config.data + "/agent.token")),
        readers_(config.data),
        blobs_(config.data),
        pinner_(config.data, blobs_, config.fetching),
        service_(storage_, sockets_, clock_, config.lease, offers_of(config.pools)) {}

  ~Coordinator() {
    for (std::jthread& watch : flake_watches_) watch.request_stop();
    inquiries_.stop();
    pinner_.stop();
    flake_watches_.clear();
    webhooks_.reset();
    inquiries_.join();
    pools_.reset();
    state_.stop();
    janitor_.reset();
    workers_.stop();
    stream_workers_->stop();
    own_threads_.stop();
    sockets_.release_all();
  }

  void run() {
    std::string id;
    bool is_admin_revoked = false;
    std::vector<GrindId> unfetched;
    state_.call([&](Service& service) {
      register_file_token(storage_.catalog(), "admin", Role::admin, admin_token_);
      register_file_token(storage_.catalog(), "agent", Role::agent, agent_token_);
      const std::vector<Token> tokens = storage_.catalog().tokens();
      is_admin_revoked = std::any_of(tokens.begin(), tokens.end(),
                                     [](const Token& token) { return token.name == "admin" && token.revoked; });
      authenticator_.set_tokens(tokens);
      id = storage_.catalog().coordinator_id();
      if (!config_.temporary) unfetched = service.scheduler().fetching_grinds();
      // A temporary coordinator has not seen the configuration, and so does not know what is to be kept.
      if (!config_.temporary)
        service.listen_for_events(
            [janitor = &janitor_.emplace(api_, config_.retention, config_.keep_builds_for)] { janitor->wake(); });
    });
    for (const GrindId grind : unfetched) own_threads_.start([this, grind] { grinds_.resume_fetching(grind); });
    inquiries_.resume(config_.temporary);
    const wire::Address bound = listen(address_);
    if (!address_.tls && !is_loopback(bound.host))
      log::warn("listening beyond loopback without TLS: tokens cross the network in the clear");
    const std::string url = url_of(bound);
    // Commands on this machine know neither the certificate's name nor who signed it.
    const std::string local_url = address_.tls ? url_of(listen({"127.0.0.1", "0"})) : url;
    // A temporary coordinator has not seen the configuration, and would take every webhook for removed.
    if (!config_.temporary) {
      const std::string secret = config_.webhooks.empty() ? "" : token_at(config_.data + "/webhook.secret");
      webhooks_.emplace(api_, config_.webhooks, url_for_links(config_, bound), secret);
    }
    for (const HuntedProject& project : config_.flake_hunts)
      flake_watches_.emplace_back(
          [this, &project](const std::stop_token& stop) { watch_for_flakes(api_, project, stop); });
    loop_.on_signals({SIGINT, SIGTERM}, [this] { loop_.stop(); });
    replace_file(config_.data + "/local.url", local_url + "\n", 0644);
    replace_file(config_.data + "/url", url + "\n", 0644);
    lock_.try_take(Flag::ready);
    log::info(fmt::format("serving {} at {}; {}", config_.data, url,
                          is_admin_revoked ? "admin.token there is revoked: to get a new one, delete it and restart"
                                           : "sign in with the token in admin.token there"));
    if (config_.temporary) watch_for_idleness(steady_now());
    pools_.emplace(config_.pools, pool_bridge_, url, id);
    loop_.run();
    remove_addresses(config_.data);
  }

 private:
  wire::Address listen(const wire::Address& address) {
    wire::Address bound = wire::listen(
        loop_, *stream_workers_, address,
        {[this](const wire::Request& head) { return admit(api_, head); },
         [](const std::string& reason) { return problem(400, "malformed request: " + reason); },
         problem(503, "the coordinator is at its limit of " + count_of(config_.max_connections, "connection")),
         static_cast<size_t>(config_.max_connections)});
    bound.tls = address.tls;
    return bound;
  }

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
  const wire::Address& address_;
  DataLock& lock_;
  SystemClock clock_;
  SqliteStorage storage_;
  std::string admin_token_;
  std::string agent_token_;
  Authenticator authenticator_{admin_token_};
  ReaderPool readers_;
  BlobStore blobs_;
  Pinner pinner_;
  // What follows holds sockets and timers, and so must go before the loop.
  wire::EventLoop loop_;
  // With spare threads, so that quick reads need not wait for a few slow ones.
  wire::Workers workers_{4, 12};
  std::unique_ptr<wire::Workers> stream_workers_ = yielding_workers(4);  // For exports, downloads and uploads.
  OwnThreads own_threads_;
  AgentSockets sockets_{authenticator_, agent_token_};
  Service service_;
  StateThread state_{service_};
  CatalogWriter catalog_{state_, storage_.catalog()};
  Grinds grinds_{state_, readers_, pinner_, config_.platforms};
  Builds builds_{readers_, catalog_};
  Inquiries inquiries_{
      grinds_, state_, catalog_, readers_, {{InquiryKind::hunt, plan_of_hunt}, {InquiryKind::triage, plan_of_triage}}};
  Api api_{api_settings(config_, address_),
           authenticator_,
           grinds_,
           inquiries_,
           catalog_,
           state_,
           sockets_,
           readers_,
           blobs_,
           pinner_,
           workers_,
           own_threads_,
           builds_};
  PoolBridge pool_bridge_{api_};
  std::optional<Janitor> janitor_;
  std::optional<PoolManager> pools_;
  std::optional<Webhooks> webhooks_;
  std::vector<std::jthread> flake_watches_;
};

}  // namespace

void serve(const ServeConfig& config) {
  const wire::Address address = address_to_listen_on(config);
  log::start(false);
  std::signal(SIGPIPE, SIG_IGN);
  allow_most_open_files();
  DataLock lock(config.data);
  if (!take_ownership(lock, config)) return;
  remove_addresses(config.data);
  const DiskReserve reserve(config.data);
  try {
    Coordinator coordinator(config, address, lock);
    reserve.keep();
    coordinator.run();
  } catch (const std::runtime_error& error) {
    if (!has_full_disk(config.data)) throw;
    throw std::runtime_error(full_disk_text(config.data) + " (" + error.what() + ")");
  }
}

void restore(const std::string& backup, const std::string& data_directory) {
  DataLock lock(data_directory);
  if (!lock.try_take(Flag::owner)) throw BadInput("--data", "a coordinator is serving " + data_directory);
  place_backup(backup, data_directory);
  const SqliteStorage unpacked(data_directory);
}

}  // namespace grinder
