#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include "agent/daemon/daemon.hpp"
#include "agent/daemon/identity.hpp"
#include "agent/daemon/options.hpp"
#include "schema/base/error.hpp"
#include "schema/base/log.hpp"
#include "schema/base/startup.hpp"

namespace grinder {
namespace {

// Long enough for the coordinator to restart.
constexpr Seconds patience_with_coordinator = 60;

std::function<wire::Address()> coordinator_address(const AgentOptions& options) {
  if (!options.server_file.empty())
    return [path = options.server_file] { return wire::parse_base_url(read_file(path)); };
  if (options.server.empty()) throw BadInput("--server", "give the coordinator's URL, or set GRINDER_SERVER");
  return [address = wire::parse_base_url(options.server)] { return address; };
}

// Two agents in one directory would send each other's results.
Fd claim_work_directory(const std::string& directory) {
  const std::string lock_path = directory + "/agent.lock";
  make_directories(directory);
  const bool is_ours = path_exists(lock_path);
  for (const char* name : {"/grinds", "/slots", "/cache", "/spool"}) {
    if (!is_ours && path_exists(directory + name))
      throw BadInput("--work", directory + name + " exists and is not an agent's");
  }
  Fd lock = open_file(lock_path, O_RDWR | O_CREAT);
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) throw BadInput("--work", "another agent is using " + directory);
  remove_tree(directory + "/grinds");
  return lock;
}

int run_agent(const AgentOptions& options) {
  const bool temporary = options.replay || !options.private_key.empty();
  log::start(temporary);
  const auto address = coordinator_address(options);
  const std::string token = read_token(options.token_file);
  const CoordinatorClient coordinator(address, token, options.replay ? 0 : patience_with_coordinator);
  Environment inherited = prepare_to_supervise(token);
  const SystemReadings system = read_system();
  Machine machine = describe_machine(options.name.empty() ? system.hostname : options.name, options.labels,
                                     !options.no_auto_labels, system);

  machine.facts["slots"] = std::to_string(options.slots);
  machine.tools = tools_in(from_environment("PATH"));
  machine.environment = hashed_environment(inherited, token);

  std::optional<TemporaryDirectory> scratch;
  std::string work = options.work;
  if (temporary) work = scratch.emplace().path();
  if (work.empty())
    work = user_directory("XDG_STATE_HOME", ".local/state") + "/grinder-agent/" + wire::percent_encoded(machine.name);
  work = absolute_path(work);
  const Fd lock = claim_work_directory(work);

  BlobCache cache(work + "/cache", options.cache_bytes, coordinator);
  const Site site{std::move(machine), std::move(inherited), work, options.slots, coordinator, cache};
  return options.replay ? replay(site, *options.replay) : run_daemon(site, options.private_key);
}

}  // namespace
}  // namespace grinder

int main(int argc, char** argv) {
  using namespace grinder;
  return run_program("grinder-agent", [&] {
    const auto parsed = parse_agent_options(argc, argv);
    return std::holds_alternative<int>(parsed) ? std::get<int>(parsed) : run_agent(std::get<AgentOptions>(parsed));
  });
}
