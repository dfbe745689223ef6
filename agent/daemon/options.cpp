#include "agent/daemon/options.hpp"

#include <CLI/CLI.hpp>

#include "schema/base/error.hpp"
#include "schema/base/version.hpp"
#include "schema/model/duration.hpp"

namespace grinder {

namespace {

template <class Place, class Parse>
void add_measure(CLI::App& app, const std::string& name, Place& place, Parse parse, const std::string& kind,
                 const std::string& help) {
  const auto read = [name, kind, parse, &place](const std::string& text) {
    const auto parsed = parse(text);
    if (!parsed)
      throw BadInput(
          name, (kind == "SIZE" ? "expected a size such as 10GiB, got \"" : "expected a time such as 10m, got \"") +
                    text + "\"");
    place = *parsed;  // NOLINT(bugprone-optional-value-conversion): not every place is optional.
  };
  app.add_option_function<std::string>(name, read, help)->type_name(kind);
}

std::variant<AgentOptions, int> parse_over(AgentOptions options, std::string& config_file, int argc, char** argv) {
  CLI::App app("Runs tests on this machine for a grinder coordinator.", "grinder-agent");
  app.footer(
      "Examples:\n"
      "  grinder-agent --server https://ci:7420 --token-file agent.token --label z15 --slots 4\n"
      "  grinder-agent replay 12 17 --server https://ci:7420 --token-file agent.token");
  app.set_version_flag("--version", std::string("grinder-agent ") + version());
  app.add_option("--config", config_file, "A TOML file of these settings; options win over it")->type_name("FILE");
  app.add_option("--server", options.server, "The coordinator")->type_name("URL")->envname("GRINDER_SERVER");
  app.add_option("--token-file", options.token_file, "A file that holds the agent token (or set GRINDER_TOKEN)")
      ->type_name("FILE");
  app.add_option("--ca-file", options.ca_file, "Trust this certificate authority for https, not the system's")
      ->type_name("FILE")
      ->envname("GRINDER_CA_FILE");
  app.add_option("--proxy", options.proxy,
                 "Reach it through this HTTP proxy, or none (https_proxy, http_proxy, no_proxy)")
      ->type_name("URL");
  app.add_option("--name", options.name, "This agent's name, which is a label too (the host name)")->type_name("NAME");
  app.add_option("--label", options.labels, "A label; may be repeated")->type_name("LABEL")->allow_extra_args(false);
  app.add_flag("--no-auto-labels", options.no_auto_labels, "Do not add arch=, os=, kernel=, cpu= and glibc=");
  app.add_flag("--aqa-labels", options.aqa_labels, "Label it as AQAvit does: hw.arch.x86, sw.os.linux, ci.role.test");
  app.add_option("--slots", options.slots, "How many runs at once (1)")
      ->type_name("N")
      ->check(CLI::Range(1, max_slots));
  app.add_option("--work", options.work, "For workspaces and unsent results ($XDG_STATE_HOME/grinder-agent/NAME)")
      ->type_name("DIR");
  add_measure(app, "--cache-size", options.cache_bytes, parse_size, "SIZE",
              "How much of the shipped archives to keep (10GiB)");
  add_measure(app, "--setups-size", options.setups_bytes, parse_size, "SIZE",
              "Disk for finished set-ups that reruns may use; 0 keeps none (10GiB)");
  add_measure(app, "--min-free", options.conditions.min_free, parse_size, "SIZE",
              "Take no runs with less disk space than this (100MiB)");
  app.add_option("--busy-file", options.conditions.busy_file, "Take no runs while this file exists")->type_name("FILE");
  app.add_option("--secrets", options.secrets, "Holds a file for each secret that grinds may ask for")
      ->type_name("DIR");
  app.add_option("--run-as", options.run_as, "As root: run tests as this user")->type_name("USER");
  app.add_flag("--targets-only", options.targets_only, "Run saved targets, and nothing else");
  add_measure(app, "--idle-exit", options.idle_exit, parse_duration, "TIME", "Leave after this long without a run");
  add_measure(app, "--retire-after", options.retire_after, parse_duration, "TIME",
              "After this long, finish its runs and leave");
  // For grinder's local mode.
  app.add_option("--server-file", options.server_file)->group("");
  app.add_option("--setups", options.setups)->group("");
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
  // Nobody could be asked to make room, and the command would wait for ever.
  if (!options.private_key.empty()) options.conditions.min_free = 0;
  if (replaying->parsed()) options.replay = replay;
  return options;
}

}  // namespace

std::variant<AgentOptions, int> parse_agent_options(int argc, char** argv) {
  std::string config_file;
  auto parsed = parse_over({}, config_file, argc, argv);
  if (config_file.empty() || std::holds_alternative<int>(parsed)) return parsed;
  return parse_over(read_agent_config(config_file), config_file, argc, argv);
}

}  // namespace grinder
