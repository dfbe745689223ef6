#include "coordinator/serve/config.hpp"

#include "coordinator/pools/pool_toml.hpp"
#include "schema/base/error.hpp"
#include "schema/config/toml_file.hpp"

namespace grinder {
namespace {

void add_platforms(Platforms& platforms, const toml::node& value) {
  if (!value.is_table()) throw BadInput("", "expected a table, with a label expression for each name");
  for (const auto& [name, expression] : *value.as_table()) {
    try {
      LabelExpression::parse(platforms[lower_case(name.str())] = config::text(expression));
    } catch (const BadInput& error) {
      throw BadInput(std::string(name.str()), error.what());
    }
  }
}

SourceCredential credential_in(const toml::table& table, const std::string& file_name) {
  SourceCredential credential;
  for (const auto& [key, value] : table) {
    if (key == "prefix" || key == "username") {
      (key == "prefix" ? credential.prefix : credential.username) = config::text(value);
    } else if (key == "secret_file") {
      credential.secret_file = config::path(value, file_name);
    } else {
      throw BadInput(std::string(key.str()), "unknown key; the keys are prefix, username and secret_file");
    }
  }
  check_credential(credential);
  return credential;
}

void apply(ServeConfig& settings, std::string_view key, const toml::node& value, const std::string& file_name) {
  const std::map<std::string_view, std::string*> paths = {
      {"data", &settings.data}, {"tls_cert", &settings.tls_cert}, {"tls_key", &settings.tls_key}};
  if (paths.contains(key)) {
    *paths.at(key) = config::path(value, file_name);
  } else if (key == "listen") {
    settings.listen = config::text(value);
  } else if (key == "lease") {
    settings.lease = config::duration(value);
    if (settings.lease < 1 || settings.lease > 86400) throw BadInput("", "expected a time from 1s to 24h");
  } else if (key == "fetch_hosts" || key == "hosts") {
    (key == "hosts" ? settings.hosts : settings.fetching.hosts) = config::texts(value);
  } else if (key == "fetch_timeout") {
    settings.fetching.patience = config::duration(value);
    if (settings.fetching.patience < 1 || settings.fetching.patience > 3600)
      throw BadInput("", "expected a time from 1s to 1h");
  } else if (key == "credentials") {
    if (!value.is_array_of_tables()) throw BadInput("", "expected tables, each under [[credentials]]");
    for (const toml::node& table : *value.as_array())
      settings.fetching.credentials.push_back(credential_in(*table.as_table(), file_name));
  } else if (key == "allow_plain_http" || key == "anonymous_read") {
    (key == "anonymous_read" ? settings.anonymous_read : settings.allow_plain_http) = config::flag(value);
  } else if (key == "max_connections") {
    settings.max_connections = config::integer(value, 8, 1'000'000);
  } else if (key == "keep_for") {
    settings.retention.keep_for = config::duration(value);
  } else if (key == "keep_size") {
    settings.retention.keep_size = config::size(value);
  } else if (key == "platforms") {
    add_platforms(settings.platforms, value);
  } else if (key == "pools") {
    settings.pools = parse_pools(value, file_name);
  } else {
    throw BadInput("",
                   "unknown key; the keys are data, listen, hosts, tls_cert, tls_key, allow_plain_http, "
                   "anonymous_read, max_connections, lease, fetch_hosts, fetch_timeout, credentials, keep_for, "
                   "keep_size, platforms and pools");
  }
}

}  // namespace

ServeConfig parse_config(std::string_view toml, const std::string& file_name) {
  ServeConfig settings;
  config::read_toml(toml, file_name,
                    [&](std::string_view key, const toml::node& value) { apply(settings, key, value, file_name); });
  return settings;
}

ServeConfig read_config(const std::string& path) {
  return parse_config(config::read_config_file(path), path);
}

}  // namespace grinder
