#include <unistd.h>

#include <map>

#include "coordinator/cli/commands.hpp"
#include "coordinator/serve/serve.hpp"
#include "coordinator/text/terminal.hpp"
#include "schema/base/error.hpp"
#include "schema/base/startup.hpp"

namespace grinder {
namespace {

int run_coordinator(const Invocation& invocation) {
  ServeConfig config = invocation.has("config") ? read_config(invocation.setting("config")) : ServeConfig();
  config.data = data_directory(invocation.connection.data.empty() ? config.data : invocation.connection.data);
  if (invocation.has("listen")) config.listen = invocation.setting("listen");
  if (invocation.has("tls-cert")) config.tls_cert = invocation.setting("tls-cert");
  if (invocation.has("tls-key")) config.tls_key = invocation.setting("tls-key");
  if (invocation.has("allow-plain-http")) config.allow_plain_http = true;
  if (invocation.has("anonymous-read")) config.anonymous_read = true;
  config.hosts.insert(config.hosts.end(), invocation.hosts.begin(), invocation.hosts.end());
  if (invocation.has("temporary")) {
    // It fetches as the user who asks, and must not keep their directory busy.
    config.temporary = true;
    config.fetching.hosts = {"*"};
    if (chdir("/") != 0) throw_errno("cannot enter /");
  }
  serve(config);
  return 0;
}

int restore_backup(const Invocation& invocation) {
  const std::string directory = data_directory(invocation.connection.data);
  restore(invocation.name, directory);
  print("Restored. Serve it with: " + shell_words({"grinder", "serve", "--data", directory}) + "\n");
  return 0;
}

int dispatch(const Invocation& invocation) {
  const std::map<std::string, int (*)(const Invocation&)> commands = {{"run", start_grind},
                                                                      {"rerun", start_grind},
                                                                      {"verify", start_grind},
                                                                      {"bisect", start_grind},
                                                                      {"narrow", start_grind},
                                                                      {"hunt", start_grind},
                                                                      {"history", show_history},
                                                                      {"record", record_build},
                                                                      {"triage", triage_build},
                                                                      {"builds", show_builds},
                                                                      {"list", list_grinds},
                                                                      {"show", show_grind},
                                                                      {"wait", wait_for_grind},
                                                                      {"cancel", cancel_grind},
                                                                      {"runs", list_runs},
                                                                      {"cases", list_cases},
                                                                      {"log", print_log},
                                                                      {"fetch", fetch_files},
                                                                      {"replay", replay_run},
                                                                      {"agents", list_agents},
                                                                      {"serve", run_coordinator},
                                                                      {"agents drain", drain_agent},
                                                                      {"agents resume", resume_agent},
                                                                      {"backup", back_up},
                                                                      {"restore", restore_backup},
                                                                      {"target", list_targets},
                                                                      {"target list", list_targets},
                                                                      {"target show", show_target},
                                                                      {"target put", put_target},
                                                                      {"target delete", delete_target},
                                                                      {"token", list_tokens},
                                                                      {"token list", list_tokens},
                                                                      {"token create", create_token},
                                                                      {"token revoke", revoke_token}};
  try {
    return commands.at(invocation.command)(invocation);
  } catch (const BadInput& error) {
    throw invocation.typed.reworded(error);
  }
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
