#include "agent/daemon/options.hpp"

#include <CLI/CLI.hpp>

#include "schema/base/version.hpp"

namespace grinder {

std::variant<AgentOptions, int> parse_agent_options(int argc, char** argv) {
  AgentOptions options;
  CLI::App app("Runs tests on this machine for a grinder coordinator.", "grinder-agent");
  app.footer(
      "Examples:\n"
      "  grinder-agent --server http://ci:7420 --token-file agent.token --label z15 --slots 4\n"
      "  grinder-agent replay 12 17 --server http://ci:7420 --token-file agent.token");
  app.set_version_flag("--version", std::string("grinder-agent ") + version());
  app.add_option("--server", options.server, "The coordinator")->type_name("URL")->envname("GRINDER_SERVER");
  app.add_option("--token-file", options.token_file, "A file that holds the agent token (or set GRINDER_TOKEN)")
      ->type_name("FILE");
  app.add_option("--name", options.name, "This agent's name, which is a label too (the host name)")->type_name("NAME");
  app.add_option("--label", options.labels, "A label; may be repeated")->type_name("LABEL")->allow_extra_args(false);
  app.add_flag("--no-auto-labels", options.no_auto_labels, "Do not add arch=, os=, kernel=, cpu= and glibc=");
  app.add_option("--slots", options.slots, "How many runs at once (1)")
      ->type_name("N")
      ->check(CLI::Range(1, max_slots));
  app.add_option("--work", options.work, "For workspaces and unsent results ($XDG_STATE_HOME/grinder-agent/NAME)")
      ->type_name("DIR");
  app.add_option("--cache-size", options.cache_bytes, "How much of the shipped archives to keep (10GiB)")
      ->type_name("SIZE")
      ->transform(CLI::AsSizeValue(false).description(""));
  // For grinder's local mode.
  app.add_option("--server-file", options.server_file)->group("");
  app.add_option("--private", options.private_key)->group("");

  ReplayRequest replay;
  CLI::App* replaying = app.add_subcommand("replay", "Run one stored run again in this terminal")->fallthrough();
  replaying->add_option("ID", replay.grind, "The grind")->required();
  replaying->add_option("RUN", replay.run, "The run")->required();
  replaying->add_flag("--shell", replay.shell, "Open a shell in the run's directory and environment instead");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (replaying->parsed()) options.replay = replay;
  return options;
}

}  // namespace grinder
