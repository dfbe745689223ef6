#include "agent/daemon/options.hpp"
#include "schema/base/error.hpp"
#include "schema/config/toml_file.hpp"

namespace grinder {

AgentOptions parse_agent_config(std::string_view toml, const std::string& file_name) {
  AgentOptions options;
  const std::map<std::string_view, std::string*> texts = {
      {"server", &options.server}, {"proxy", &options.proxy}, {"name", &options.name}, {"run_as", &options.run_as}};
  const std::map<std::string_view, std::string*> paths = {{"token_file", &options.token_file},
                                                          {"ca_file", &options.ca_file},
                                                          {"work", &options.work},
                                                          {"busy_file", &options.conditions.busy_file},
                                                          {"secrets", &options.secrets}};
  const std::map<std::string_view, bool*> flags = {{"no_auto_labels", &options.no_auto_labels},
                                                   {"aqa_labels", &options.aqa_labels},
                                                   {"targets_only", &options.targets_only}};
  config::read_toml(toml, file_name, [&](std::string_view key, const toml::node& value) {
    if (texts.contains(key)) {
      *texts.at(key) = config::text(value);
    } else if (paths.contains(key)) {
      *paths.at(key) = config::path(value, file_name);
    } else if (flags.contains(key)) {
      *flags.at(key) = config::flag(value);
    } else if (key == "labels") {
      options.labels = config::texts(value);
    } else if (key == "slots") {
      options.slots = static_cast<int>(config::integer(value, 1, max_slots));
    } else if (key == "cache_size" || key == "setups_size") {
      (key == "cache_size" ? options.cache_bytes : options.setups_bytes) = config::size(value);
    } else if (key == "min_free") {
      options.conditions.min_free = config::size(value);
    } else if (key == "idle_exit" || key == "retire_after") {
      (key == "idle_exit" ? options.idle_exit : options.retire_after) = config::duration(value);
    } else {
      throw BadInput("", "unknown key; the keys are labels and the options of grinder-agent --help, with _ for -");
    }
  });
  return options;
}

AgentOptions read_agent_config(const std::string& path) {
  return parse_agent_config(config::read_config_file(path), path);
}

}  // namespace grinder
