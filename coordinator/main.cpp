#include <unistd.h>

#include <map>

#include "coordinator/cli/commands.hpp"
#include "coordinator/serve/serve.hpp"
#include "schema/base/error.hpp"
#include "schema/base/startup.hpp"

namespace grinder {
namespace {

int run_coordinator(const Invocation& invocation) {
  ServeConfig config;
  try {
    if (invocation.has("config"))
      config = parse_config(read_file(invocation.setting("config"), 1 << 20), invocation.setting("config"));
  } catch (const std::system_error& error) {
    throw BadInput("--config", error.what());
  }
  config.data = data_directory(invocation.connection.data.empty() ? config.data : invocation.connection.data);
  if (invocation.has("listen")) config.listen = invocation.setting("listen");
  if (invocation.has("temporary")) {
    // It fetches as the user who asks, and must not keep their directory busy.
    config.temporary = true;
    config.fetch_hosts = {"*"};
    if (chdir("/") != 0) throw_errno("cannot enter /");
  }
  serve(config);
  return 0;
}

int dispatch(const Invocation& invocation) {
  const std::map<std::string, int (*)(const Invocation&)> commands = {
      {"run", start_grind},     {"rerun", start_grind},    {"verify", start_grind}, {"bisect", start_grind},
      {"narrow", start_grind},  {"history", show_history}, {"list", list_grinds},   {"show", show_grind},
      {"wait", wait_for_grind}, {"cancel", cancel_grind},  {"runs", list_runs},     {"log", print_log},
      {"fetch", fetch_files},   {"replay", replay_run},    {"agents", list_agents}, {"serve", run_coordinator}};
  return commands.at(invocation.command)(invocation);
}

}  // namespace
}  // namespace grinder

int main(int argc, char** argv) {
  using namespace grinder;
  return run_program("grinder", [&] {
    const auto parsed = parse_invocation({argv + 1, argv + argc});
    return std::holds_alternative<int>(parsed) ? std::get<int>(parsed) : dispatch(std::get<Invocation>(parsed));
  });
}
