#include <fmt/core.h>
#include <unistd.h>

#include "agent/daemon/daemon.hpp"
#include "agent/daemon/identity.hpp"
#include "agent/daemon/options.hpp"
#include "agent/daemon/work_directory.hpp"
#include "agent/process/test_user.hpp"
#include "schema/base/error.hpp"
#include "schema/base/log.hpp"
#include "schema/base/startup.hpp"
#include "schema/model/agent_spec.hpp"
#include "schema/wire/proxy.hpp"

namespace grinder {
namespace {

// Long enough for the coordinator to restart.
constexpr Seconds patience_with_coordinator = 60;

std::function<wire::Address()> coordinator_address(const AgentOptions& options) {
  if (!options.server_file.empty())
    return [path = options.server_file] { return wire::parse_base_url(read_file(path)); };
  if (options.server.empty()) throw BadInput("--server", "give the coordinator's URL, or set GRINDER_SERVER");
  wire::Address address = wire::parse_base_url(options.server, options.ca_file);
  address.proxy = wire::proxy_for(address, options.proxy);
  return [address] { return address; };
}

// Running tests as another user protects nothing that this user can read.
void check_hidden_from_tests(const AgentOptions& options) {
  Strings paths = {options.token_file};
  for (const std::string& name : options.secrets.empty() ? Strings() : list_directory(options.secrets))
    paths.push_back(options.secrets + "/" + name);
  const FileRights rights(FileRights::tests);
  for (const std::string& path : paths) {
    if (try_read_file(path, 1))
      throw BadInput("--run-as", "that user can read " + path + "; make it root's, with mode 600");
  }
}

void check_open_files_suffice(int slots) {
  constexpr int64_t least_for_a_slot = 5;
  const int64_t needed = 16 + least_for_a_slot * slots;
  const int64_t limit = sysconf(_SC_OPEN_MAX);
  if (limit < 0 || needed <= limit) return;
  throw BadInput(
      "--slots",
      fmt::format(
          "{} slots need at least {} open files, and the hard limit is {}. Raise it with ulimit -Hn or LimitNOFILE",
          slots, with_commas(needed), with_commas(limit)));
}

int run_agent(const AgentOptions& options) {
  const bool temporary = options.replay || !options.private_key.empty();
  log::start(temporary);
  const auto address = coordinator_address(options);
  const std::string token = read_token(options.token_file);
  const CoordinatorClient coordinator(address, token, options.replay ? 0 : patience_with_coordinator);
  if (!options.secrets.empty() && !is_directory(options.secrets))
    throw BadInput("--secrets", options.secrets + " is not a directory");
  if (!options.run_as.empty()) {
    set_test_user(find_user(options.run_as));
    check_hidden_from_tests(options);
  }
  Environment inherited = prepare_to_supervise(token);
  check_open_files_suffice(options.slots);
  const SystemReadings system = read_system();
  Machine machine = describe_machine(options.name.empty() ? system.hostname : options.name, options.labels,
                                     !options.no_auto_labels, system);

  if (options.aqa_labels) machine = with_aqa_labels(std::move(machine), options.labels);
  machine.targets_only = options.targets_only && !options.replay;
  machine.facts["slots"] = std::to_string(options.slots);
  machine.tools = tools_in(from_environment("PATH"));
  machine.abilities = own_abilities();
  machine.environment = hashed_environment(inherited);

  std::optional<TemporaryDirectory> scratch;
  std::string work = options.work;
  if (temporary) work = scratch.emplace().path();
  if (work.empty())
    work = user_directory("XDG_STATE_HOME", ".local/state") + "/grinder-agent/" + wire::percent_encoded(machine.name);
  work = absolute_path(work);
  WorkDirectory work_directory(work);

  BlobCache cache(work + "/cache", options.cache_bytes, coordinator);
  KeptSetups setups(options.setups.empty() ? work + "/setups" : options.setups, options.setups_bytes);
  setups.trim_to(options.setups_bytes);
  const AgentContext agent{
      std::move(machine), std::move(inherited), work, options.slots, coordinator, cache, setups, options.secrets,
      temporary};
  return options.replay ? replay(agent, *options.replay) : run_daemon(agent, options, work_directory);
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
